// G: a goroutine.
//
//   kDead -> kRunnable -> kRunning -> kDead
//                ^  ^------ | | |
//                +- kWaiting <+ +> kSyscall -> kRunning or kRunnable
//
// Whoever takes a goroutine out of a queue or a wait list owns it, and alone changes its state.
// Its last thread may still be leaving its stack then, so the owner waits for the context to be
// saved before resuming it. The alternative, Go's, is to park on the scheduler's stack and unlock
// from there; it costs a second switch every time.
#pragma once

#include <stwlab/goroutine.h>
#include <stwlab/runtime/memory.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "runtime/base/ending.h"
#include "runtime/mutator/mutator.h"
#include "runtime/platform/context.h"

namespace stw::rt {

struct Machine;

enum class GoroutineState : std::uint8_t { kDead, kRunnable, kRunning, kWaiting, kSyscall };

struct alignas(kCacheLineBytes) Goroutine : Task {
  void change_state(GoroutineState from, GoroutineState to) {
    STW_CHECK(state.load(std::memory_order_relaxed) == from);
    state.store(to, std::memory_order_relaxed);
  }

  // Whether it must resume on the thread that it is on.
  bool keeps_thread() const { return foreign_locks != 0 || tied; }

  // A switch touches only the cache line that these fields share with the Task's `stack_top`.
  Context context;
  std::uintptr_t guard;                 // what its thread's guard holds while it is not tripped
  Goroutine* next;                      // in the one list that it is in
  Machine* bound_machine;               // the thread that is waiting to run it, if any
  std::atomic<std::uint32_t> snapshot;  // see goroutine_roots.h
  std::uint32_t foreign_locks;          // while it holds any, it keeps its thread and its slice
  std::uint32_t mutexes;                // the stw::Mutexes that it has locked and not unlocked
  std::atomic<GoroutineState> state;
  bool tied;  // it has used its thread's own state, and so keeps that thread until it ends
  bool system;
  bool adopted;  // it stands for a thread of a program, which is its `bound_machine` for good

  // Where its roots begin while it keeps its thread without running: stopped in place, in a
  // syscall, or waiting to be given a P. Null otherwise.
  void* held_stack_pointer;
  void (*entry)(void*);
  detail::InlineClosure closure;
};

class GoroutineList {
 public:
  bool empty() const { return head_ == nullptr; }
  int size() const { return size_; }

  void push(Goroutine& g) {
    g.next = nullptr;
    (head_ == nullptr ? head_ : tail_->next) = &g;
    tail_ = &g;
    ++size_;
  }

  // Leaves `other` empty.
  void append(GoroutineList& other) {
    if (other.empty()) return;
    (head_ == nullptr ? head_ : tail_->next) = other.head_;
    tail_ = other.tail_;
    size_ += other.size_;
    other = {};
  }

  Goroutine* pop() {
    Goroutine* g = head_;
    if (g == nullptr) return nullptr;
    head_ = g->next;
    --size_;
    return g;
  }

 private:
  Goroutine* head_ = nullptr;
  Goroutine* tail_ = nullptr;
  int size_ = 0;
};

}  // namespace stw::rt
