#include "runtime/supervisor/loading.h"

#include <stwlab/runtime/guard.h>

#include <algorithm>

#include "runtime/mutator/code_map.h"
#include "runtime/mutator/patch_sites.h"
#include "runtime/roots/allocators.h"
#include "runtime/roots/globals.h"
#include "runtime/roots/malloc_roots.h"

namespace stw::rt {
namespace {

// Static constructors write it, under the loader's lock.
const char* load_problem;

// The runtime resets a tripped guard when it answers a check, which shows that there was one.
bool has_check(void (*probe)()) {
  const std::uintptr_t guard = load_guard();
  store_guard(kStackPreempt);
  probe();
  if (load_guard() != kStackPreempt) return true;
  store_guard(guard);
  return false;
}

}  // namespace

std::string instrumentation_problem(const Policy::Traits& policy) {
  if (load_problem != nullptr) return load_problem;
  const std::string target = "stwlab::" + std::string(policy.instrumentation);
  if (checked_objects().empty()) return "no code was compiled with checks; link " + target;
  for (const CodeObject& object : checked_objects()) {
    if (!can_run(policy.instrumentation, policy.reach, object.instrumentation)) {
      return "the code was compiled for stwlab::" + std::string(object.instrumentation) +
             "; link " + target + " instead";
    }
  }
  return {};
}

}  // namespace stw::rt

// Called as a file is loaded that can allocate on the heap.
extern "C" void stw_note_heap_use() {
  using namespace stw::rt;
  if (heap_is_used.exchange(true)) return;
  if (const char* problem = start_following_blocks()) load_problem = problem;
}

// Called as a file is loaded that casts a pointer to an integer.
extern "C" void stw_note_pointer_casts() { stw::rt::note_pointer_casts(); }

// Called for each checked file, before its other static constructors.
extern "C" void stw_register_code(const char* instrumentation, void (*probe)(), void* poll_page,
                                  void* plain_begin, void* plain_end) {
  using namespace stw::rt;
  if (!has_check(probe)) load_problem = "a file has lost its checks; was it compiled with -flto?";
  for (const CodeObject& object : checked_objects()) {
    if (!object.text.contains(reinterpret_cast<std::uintptr_t>(probe))) continue;
    if (object.instrumentation != instrumentation) {
      load_problem = "files with different instrumentation are linked together";
    }
    return;
  }
  CodeObject object = object_around(probe);
  object.instrumentation = instrumentation;
  object.poll_page = poll_page;
  const std::span plain(static_cast<stw::detail::PlainGlobal*>(plain_begin),
                        static_cast<stw::detail::PlainGlobal*>(plain_end));
  std::ranges::sort(plain, {}, &stw::detail::PlainGlobal::address);
  object.plain_globals = plain;
  if (std::pmr::get_default_resource() == std::pmr::new_delete_resource()) {
    std::pmr::set_default_resource(followed_resource());
  }
  if (!add_checked_object(object)) load_problem = "more than 256 checked libraries are loaded";
}

// Called after that, under the `patch` instrumentation.
extern "C" void stw_register_patch_sites(void* begin, void* end) {
  using namespace stw::rt;
  register_patch_sites({static_cast<PatchSite*>(begin), static_cast<PatchSite*>(end)});
}
