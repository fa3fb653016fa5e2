// Stands in for pthread_create and thrd_create, so that each new thread can become a guest of
// roots/guests.h, or be adopted as scheduler/program_threads.h describes.
#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <cstdlib>
#include <memory>

#include "runtime/base/stand_in.h"
#include "runtime/mutator/mutator.h"
#include "runtime/roots/guests.h"
#include "runtime/roots/malloc_roots.h"
#include "runtime/scheduler/program_threads.h"
#include "runtime/scheduler/thread_log.h"

// Under ThreadSanitizer no guest is held, and none of our code may run before its own on a thread.
#ifndef __SANITIZE_THREAD__

namespace stw::rt {
namespace {

struct ThreadEnd {
  ~ThreadEnd() { release_this_thread(); }
};

// It is a root for as long as the thread lives, since the argument may point into the heap.
struct Launch {
  ThreadOrigin origin;
  void* argument;
  std::size_t stack_bytes;
};

template <class Returned>
Returned run_plain_thread(void* erased) {
  const std::unique_ptr<Launch> launch(static_cast<Launch*>(erased));
  const PlainThread thread(__builtin_frame_address(0), launch->stack_bytes);
  const ThreadEnd end;
  note_origin_of_this_thread(launch->origin);
  return reinterpret_cast<Returned (*)(void*)>(launch->origin.routine)(launch->argument);
}

std::size_t stack_bytes_of(const pthread_attr_t* attributes) {
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  std::size_t bytes = 0;
  pthread_attr_getstacksize(attributes == nullptr ? &defaults : attributes, &bytes);
  pthread_attr_destroy(&defaults);
  return bytes;
}

// `create` is libc's function, which returns zero on success.
template <class Returned, class Create>
int launch_thread(Returned (*routine)(void*), void* argument, const pthread_attr_t* attributes,
                  int out_of_memory, Create create) {
  auto* launch = new (std::nothrow) Launch{};
  if (launch == nullptr) return out_of_memory;
  // The supervisor has no heap pointer to pass to the Ms, and each root lengthens every pause.
  if (current_thread() != nullptr || !plain_thread_stack().empty()) {
    follow(launch, sizeof *launch, detail::Contents::kPointers);
  }
  *launch = {{reinterpret_cast<std::uintptr_t>(routine), name_of_this_thread()},
             argument,
             stack_bytes_of(attributes)};
  const int error = create(run_plain_thread<Returned>, launch);
  if (error != 0) delete launch;
  return error;
}

}  // namespace
}  // namespace stw::rt

STW_STAND_IN(pthread_create, pthread_t* thread, const pthread_attr_t* attributes,
             void* (*routine)(void*), void* argument) {
  return stw::rt::launch_thread(routine, argument, attributes, EAGAIN, [&](auto run, void* launch) {
    return libc_pthread_create.get()(thread, attributes, run, launch);
  });
}

// libc's own does not go through the symbol pthread_create.
STW_STAND_IN(thrd_create, thrd_t* thread, thrd_start_t routine, void* argument) {
  return stw::rt::launch_thread(
      routine, argument, nullptr, thrd_nomem,
      [&](auto run, void* launch) { return libc_thrd_create.get()(thread, run, launch); });
}

#endif
