#include "watch/libgc.h"

#include <dlfcn.h>
#include <link.h>

namespace stw::watch {
namespace {

Libgc look_up(void* scope) {
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(scope, name));
  };
  Libgc libgc{};
  find(libgc.version, "GC_get_version");
  find(libgc.collections, "GC_get_gc_no");
  find(libgc.suspend_signal, "GC_get_suspend_signal");
  find(libgc.stats_while_locked, "GC_get_prof_stats_unsafe");
  find(libgc.get_on_collection_event, "GC_get_on_collection_event");
  find(libgc.set_on_collection_event, "GC_set_on_collection_event");
  find(libgc.get_on_thread_event, "GC_get_on_thread_event");
  find(libgc.set_on_thread_event, "GC_set_on_thread_event");
  // The program's next dlerror must not report a failure of ours.
  dlerror();
  return libgc;
}

}  // namespace

Libgc Libgc::seen_from(const void* code) {
  Dl_info place;
  link_map* object = nullptr;
  dladdr1(code, &place, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  // The executable has no name here. Its calls to a libgc of its own would never reach ours.
  if (object == nullptr || object->l_name[0] == '\0') return {};
  // It is never closed, since we keep pointers into it.
  void* handle = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
  return handle == nullptr ? Libgc{} : look_up(handle);
}

Libgc Libgc::next() { return look_up(RTLD_NEXT); }

bool Libgc::is_complete() const {
  return version && collections && suspend_signal && stats_while_locked &&
         get_on_collection_event && set_on_collection_event && get_on_thread_event &&
         set_on_thread_event;
}

}  // namespace stw::watch
