#include "gc/boehm/library.h"

#include <stwlab/runtime/memory.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <thread>

#include <stwlab/collector/roots.h>
#include "gc/boehm/libgc.h"
#include "runtime/platform/next_symbol.h"
#include "runtime/platform/sleeping_call.h"
#include "runtime/platform/thread_list.h"

namespace stw::gc::libgc {
namespace {

// Boehm aborts past some 4,000 pushed ranges, and marks eagerly pushed ones on one thread. So the
// words of the roots that might point into its heap are gathered into a single range.
constexpr std::size_t kMostRootBytes = std::size_t{1} << 30;

// More than Boehm's frames take, from GC_gcollect down to where it scans them.
constexpr std::size_t kBoehmFrameBytes = 8192;
// How far is_in_free_block() searches. The gaps between the parts of Boehm's heap can be far wider.
constexpr std::size_t kLargestFreeBlock = std::size_t{1} << 30;

// More threads than Boehm ever starts.
constexpr std::size_t kMostMarkers = 64;

// Boehm's hooks take no argument, so what they need is global.
struct {
  void (*collect)();
  int scanned_kind;
  int uncleared_kind;
  std::span<void*> roots;
  const rt::WorldStop* stop;
  const detail::FunctionRef<void()>* after_marking;
  std::uint64_t root_bytes;
  rt::Time marking_ended;
  std::array<pid_t, kMostMarkers> markers;  // the first that is 0 ends them
} state;

// Finds libgc's own version of a function that gc/gc_api/ stands in for. It is normally the next
// definition after ours. If the program linked libgc before us, it is the first instead.
auto* own_function(const char* name) {
  void (*next)() = rt::NextSymbol<void()>(name).get();
  return next != nullptr ? next : reinterpret_cast<void (*)()>(dlsym(RTLD_DEFAULT, name));
}

// A collection signals each thread that is registered but not yet inside GC_do_blocking. So a new
// thread holds this lock from the first step to the second, and a collection holds it too. The
// thread has no P yet, so no stop can catch it with the lock held.
std::mutex registering;

STW_CONSERVATIVE void** gather_plausible(const void* begin, const void* end, void** out) {
  const auto least = reinterpret_cast<std::uintptr_t>(GC_least_plausible_heap_addr);
  const auto span = reinterpret_cast<std::uintptr_t>(GC_greatest_plausible_heap_addr) - least;
  for (auto* word = static_cast<void* const volatile*>(begin); word < end; ++word) {
    void* const candidate = *word;
    *out = candidate;
    out += reinterpret_cast<std::uintptr_t>(candidate) - least <= span ? 1 : 0;
  }
  return out;
}

// Boehm may call this more than once in a collection, each time with an empty mark stack.
void push_roots() {
  const rt::Time began = rt::now();
  state.root_bytes = 0;
  void** end_of_roots = state.roots.data();
  const auto gather = [&](const void* begin, const void* end) {
    const std::size_t bytes = bytes_between(begin, end);
    state.root_bytes += bytes;
    if (bytes < bytes_between(end_of_roots, state.roots.data() + state.roots.size())) {
      end_of_roots = gather_plausible(begin, end, end_of_roots);
    } else {
      GC_push_all_eager(const_cast<void*>(begin), const_cast<void*>(end));
    }
  };
  for (std::size_t part = 0, parts = root_parts(); part < parts; ++part) {
    visit_root_part(*state.stop, part, gather);
  }
  GC_push_all(state.roots.data(), end_of_roots);
  state.stop->work().roots_ns += (rt::now() - began).count();
}

// Passes `call` to one of Boehm's functions that take a C callback.
void call_through(void* (*wrapper)(GC_fn_type, void*), detail::FunctionRef<void()> call) {
  wrapper(
      [](void* erased) -> void* {
        (*static_cast<decltype(call)*>(erased))();
        return nullptr;
      },
      &call);
}

// Hides the GC_* variables, which override the API. GC_DONT_GC, for one, would silently skip every
// collection. Boehm reads them only as it starts.
class HiddenEnvironment {
 public:
  HiddenEnvironment() {
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
      const std::string_view setting = *entry;
      const std::size_t equals = setting.find('=');
      if (!setting.starts_with("GC_") || equals == std::string_view::npos) continue;
      hidden_.emplace(setting.substr(0, equals), setting.substr(equals + 1));
    }
    for (const auto& [name, value] : hidden_) unsetenv(name.c_str());
  }
  ~HiddenEnvironment() {
    for (const auto& [name, value] : hidden_) setenv(name.c_str(), value.c_str(), 1);
  }
  HiddenEnvironment(const HiddenEnvironment&) = delete;
  HiddenEnvironment& operator=(const HiddenEnvironment&) = delete;

 private:
  std::map<std::string, std::string> hidden_;
};

void initialise_library() {
  // Boehm takes two signals for stopping threads. It sends neither here, and the second is how
  // `ulimit -t` and batch systems warn a job, so the program gets them back.
  const std::array signals{GC_get_suspend_signal(), GC_get_thr_restart_signal()};
  std::array<struct sigaction, signals.size()> actions{};
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], nullptr, &actions[i]);
  own_function("GC_init")();
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &actions[i], nullptr);
}

void note_markers(const std::set<pid_t>& earlier) {
  std::size_t count = 0;
  for (const pid_t thread : rt::all_threads()) {
    if (!earlier.contains(thread) && count < kMostMarkers) state.markers[count++] = thread;
  }
}

void initialise(int markers) {
  const std::set<pid_t> earlier = rt::all_threads();
  GC_set_markers_count(markers);
  GC_set_no_dls(1);  // or a collection would hang on a thread that is stopped inside the loader
  // Its fork handlers would take its lock, which a stop may then need. No child uses the heap.
  GC_set_handle_fork(0);
  GC_set_dont_precollect(1);
  GC_set_all_interior_pointers(1);
  GC_set_push_other_roots(push_roots);
  initialise_library();
  state.collect = own_function("GC_gcollect");
  GC_disable();
  GC_set_finalize_on_demand(1);
  GC_set_warn_proc(GC_ignore_warn_proc);
  GC_set_on_collection_event([](GC_EventType event) {
    if (event != GC_EVENT_MARK_END) return;
    state.marking_ended = rt::now();
    (*state.after_marking)();
  });
  GC_allow_register_threads();  // turns locking on, and starts the markers
  note_markers(earlier);
  // The normal kind expects a byte of padding, and so never scans an object's last word.
  state.scanned_kind = static_cast<int>(GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, 1, 1));
  // Large objects are cleared by us, between safepoints. Until then their stale words can only keep
  // garbage alive.
  // A libgc built with its assertions refuses a scanned kind that it may not clear.
  state.uncleared_kind = static_cast<int>(GC_new_kind(GC_new_free_list(), GC_DS_LENGTH, 1, 0));
  GC_unregister_my_thread();
}

}  // namespace

void start(int markers) {
  const HiddenEnvironment hidden;
  const std::size_t words = rt::affordable_bytes(kMostRootBytes, 16) / sizeof(void*);
  state.roots = {rt::reserve_array<void*>(words, "the roots"), words};
  // Boehm would signal the thread that initialised it, unless that thread is gone.
  std::thread(initialise, markers).join();
}

void run_registered(detail::FunctionRef<void()> life) {
  // Any address will do as the base, since nothing scans this stack. The true one takes malloc.
  GC_stack_base base{};
  base.mem_base = __builtin_frame_address(0);
  registering.lock();
  GC_register_my_thread(&base);
  call_through(GC_do_blocking, [&] {
    registering.unlock();
    life();
  });
}

rt::Duration cpu_time_of_markers() {
  rt::Duration total{};
  for (const pid_t thread : state.markers) {
    if (thread == 0) break;
    total += rt::cpu_time_of(thread);
  }
  return total;
}

void with_lock(detail::FunctionRef<void()> call) {
  const rt::Region region;
  call_through(GC_call_with_alloc_lock, call);
}

void* allocate_many(std::size_t object_bytes, bool scanned) {
  void* list = nullptr;
  // Boehm clears tens of KiB of stack as it allocates, which a goroutine's may not have.
  rt::on_system_stack([&] {
    GC_generic_malloc_many(object_bytes, scanned ? state.scanned_kind : GC_I_PTRFREE, &list);
  });
  return list;
}

void* allocate_large(std::size_t bytes, bool scanned) {
  void* object = nullptr;
  rt::on_system_stack(
      [&] { object = GC_generic_malloc(bytes, scanned ? state.uncleared_kind : GC_I_PTRFREE); });
  return object;
}

std::uint64_t collect(const rt::WorldStop& stop, detail::FunctionRef<void()> after_marking) {
  const std::lock_guard hold(registering);
  const rt::Time begin = rt::now();
  state.stop = &stop;
  state.after_marking = &after_marking;
  GC_enable();
  // Boehm scans its own frames, whose gaps hold what the last collection or allocation left there.
  rt::wipe_dead_frames(nullptr, kBoehmFrameBytes);
  state.collect();
  GC_disable();
  stop.work().mark_ns = (state.marking_ended - begin).count();
  stop.work().sweep_ns = (rt::now() - state.marking_ended).count();
  return state.root_bytes;
}

Object object_at(const void* address) {
  auto* const begin = static_cast<char*>(GC_base(const_cast<void*>(address)));
  if (begin == nullptr) return {};
  std::size_t bytes = 0;
  const int kind = GC_get_kind_and_size(begin, &bytes);
  const bool scanned = kind == state.scanned_kind || kind == state.uncleared_kind;
  if (!scanned && kind != GC_I_PTRFREE) return {};  // one of Boehm's own
  return {begin, bytes, scanned ? bytes : 0, GC_is_marked(begin) != 0};
}

// Boehm knows only the first page of a free block, and there it keeps the size of the whole.
bool is_in_free_block(const void* address) {
  if (address >= GC_greatest_plausible_heap_addr) return false;
  auto* page = reinterpret_cast<char*>(reinterpret_cast<std::uintptr_t>(address) & -rt::kPageBytes);
  for (std::size_t searched = 0; searched < kLargestFreeBlock; searched += rt::kPageBytes) {
    if (page < GC_least_plausible_heap_addr) break;
    if (GC_is_heap_ptr(page) != 0)
      return GC_base(page) == nullptr && address < page + GC_size(page);
    page -= rt::kPageBytes;
  }
  return false;
}

std::uint64_t count_marked_bytes() {
  std::uint64_t total = 0;
  with_lock([&] {
    GC_enumerate_reachable_objects_inner(
        [](void*, std::size_t bytes, void* sum) { *static_cast<std::uint64_t*>(sum) += bytes; },
        &total);
  });
  return total;
}

std::uint64_t heap_bytes() {
  const rt::Region region;
  GC_word bytes = 0;
  GC_get_heap_usage_safe(&bytes, nullptr, nullptr, nullptr, nullptr);
  return bytes;
}

}  // namespace stw::gc::libgc
