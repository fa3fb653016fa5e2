// Stands in for pthread_create, so that each new thread can become a guest of roots/guests.h, or
// be adopted as scheduler/program_threads.h describes.
#include <pthread.h>

#include <cerrno>
#include <cstdlib>
#include <memory>

#include "runtime/base/stand_in.h"
#include "runtime/mutator/mutator.h"
#include "runtime/roots/guests.h"
#include "runtime/roots/malloc_roots.h"
#include "runtime/scheduler/program_threads.h"

// Under ThreadSanitizer no guest is held, and none of our code may run before its own on a thread.
#ifndef __SANITIZE_THREAD__

namespace stw::rt {
namespace {

struct ThreadEnd {
  ~ThreadEnd() { release_this_thread(); }
};

// It is a root for as long as the thread lives, since the argument may point into the heap.
struct Launch {
  void* (*routine)(void*);
  void* argument;
  std::size_t stack_bytes;
};

void* run_plain_thread(void* erased) {
  const std::unique_ptr<Launch> launch(static_cast<Launch*>(erased));
  const PlainThread thread(__builtin_frame_address(0), launch->stack_bytes);
  const ThreadEnd end;
  return launch->routine(launch->argument);
}

std::size_t stack_bytes_of(const pthread_attr_t* attributes) {
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  std::size_t bytes = 0;
  pthread_attr_getstacksize(attributes == nullptr ? &defaults : attributes, &bytes);
  pthread_attr_destroy(&defaults);
  return bytes;
}

}  // namespace
}  // namespace stw::rt

STW_STAND_IN(pthread_create, pthread_t* thread, const pthread_attr_t* attributes,
             void* (*routine)(void*), void* argument) {
  using namespace stw::rt;
  auto* launch = new (std::nothrow) Launch{};
  if (launch == nullptr) return EAGAIN;
  // The supervisor has no heap pointer to pass to the Ms, and each root lengthens every pause.
  if (current_thread() != nullptr || !plain_thread_stack().empty()) {
    follow(launch, sizeof *launch, stw::detail::Contents::kPointers);
  }
  *launch = {routine, argument, stack_bytes_of(attributes)};
  const int error = libc_pthread_create.get()(thread, attributes, run_plain_thread, launch);
  if (error != 0) delete launch;
  return error;
}

#endif
