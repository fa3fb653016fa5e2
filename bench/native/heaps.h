// The two heaps on which the programs of programs.h run.
#pragma once

#include <gc/gc.h>

#include <cstdlib>
#include <thread>

namespace stw::bench {

struct Boehm {
  static constexpr bool kCollects = true;

  static void* allocate(std::size_t bytes) { return GC_MALLOC(bytes); }
  static void* allocate_pointer_free(std::size_t bytes) { return GC_MALLOC_ATOMIC(bytes); }
  static void release(void*) {}

  template <class Body>
  static std::thread start_thread(Body body) {
    return std::thread([body] {
      GC_stack_base base{};
      GC_get_stack_base(&base);
      GC_register_my_thread(&base);
      body();
      GC_unregister_my_thread();
    });
  }
};

struct Malloc {
  static constexpr bool kCollects = false;

  static void* allocate(std::size_t bytes) {
    void* memory = std::malloc(bytes);
    asm volatile("" : "+r"(memory));  // or GCC would drop a malloc together with its free
    return memory;
  }
  static void* allocate_pointer_free(std::size_t bytes) { return allocate(bytes); }
  static void release(void* memory) { std::free(memory); }

  template <class Body>
  static std::thread start_thread(Body body) {
    return std::thread(body);
  }
};

}  // namespace stw::bench
