// A channel's state, and the steps that send, receive and select share. They are Go's: a value
// goes straight to a waiting receiver, and a waiting sender refills a buffer that was full.
#pragma once

#include <stwlab/chan.h>
#include <stwlab/runtime/lock.h>

#include <atomic>
#include <cstring>

#include "runtime/scheduler/goroutine.h"
#include "runtime/scheduler/goroutine_roots.h"

namespace stw::rt {

using detail::ChannelOperation;

// A parked goroutine, on its own stack. In a select, the first channel to set `chosen` wakes it.
struct ChannelWaiter {
  bool choose(ChannelOperation& operation) {
    ChannelOperation* none = nullptr;
    return !selects || chosen.compare_exchange_strong(none, &operation);
  }

  Goroutine* goroutine;
  bool selects;
  std::atomic<ChannelOperation*> chosen{nullptr};
};

class OperationQueue {
 public:
  void push(ChannelOperation& operation) {
    operation.previous = tail_;
    operation.next = nullptr;
    (tail_ == nullptr ? head_ : tail_->next) = &operation;
    tail_ = &operation;
  }

  [[gnu::no_sanitize_thread]] bool looks_occupied() const {
    return __atomic_load_n(&head_, __ATOMIC_RELAXED) != nullptr;
  }

  // Does nothing if it has been taken out already.
  void remove(ChannelOperation& operation) {
    if (operation.waiter == nullptr) return;
    (operation.previous == nullptr ? head_ : operation.previous->next) = operation.next;
    (operation.next == nullptr ? tail_ : operation.next->previous) = operation.previous;
    operation.waiter = nullptr;
  }

  struct Partner {
    ChannelOperation* operation = nullptr;
    Goroutine* goroutine = nullptr;
  };

  // Takes the oldest whose goroutine no other channel has woken.
  Partner claim() {
    while (ChannelOperation* operation = head_) {
      auto& waiter = *static_cast<ChannelWaiter*>(operation->waiter);
      remove(*operation);
      if (waiter.choose(*operation)) return {operation, waiter.goroutine};
    }
    return {};
  }

 private:
  ChannelOperation* head_ = nullptr;
  ChannelOperation* tail_ = nullptr;
};

}  // namespace stw::rt

struct stw::detail::Channel {
  // Completes `operation` unless it would have to wait. `woken` is set to the goroutine, if any,
  // that is to be made ready once the lock is released.
  [[gnu::always_inline]] bool attempt(ChannelOperation& operation, rt::Goroutine*& woken) {
    return operation.sends ? attempt_send(operation, woken) : attempt_receive(operation, woken);
  }

  // The commonest steps, which involve no other goroutine. They return false if more is needed.
  [[gnu::always_inline]] bool send_to_buffer(const void* element) {
    if (size == capacity || closed || receivers.looks_occupied()) return false;
    copy(slot(size++), element);
    return true;
  }

  [[gnu::always_inline]] bool receive_from_buffer(void* element) {
    if (size == 0 || senders.looks_occupied()) return false;
    take_oldest(element);
    return true;
  }

  // A hint, read without the lock. It errs towards true where the answer needs more.
  [[gnu::no_sanitize_thread]] bool looks_ready(bool sends) const {
    const std::size_t filled = __atomic_load_n(&size, __ATOMIC_RELAXED);
    return (sends ? filled < capacity || receivers.looks_occupied()
                  : filled != 0 || senders.looks_occupied()) ||
           __atomic_load_n(&closed, __ATOMIC_RELAXED) || closes_at != rt::kNever;
  }

  rt::OperationQueue& queue_for(const ChannelOperation& operation) {
    return operation.sends ? senders : receivers;
  }

  std::byte* slot(std::size_t position) const {
    const std::size_t index = first + position;
    return buffer + (index < capacity ? index : index - capacity) * element_bytes;
  }

  const std::size_t element_bytes;
  const std::size_t capacity;
  std::byte* const buffer;  // a root block if it holds pointers
  const bool holds_pointers;
  void (*const discard)(void*);

  // Set by stw::after. Each receiver that waits has a time-out of its own.
  rt::Time closes_at = rt::kNever;

  rt::SpinLock lock{};
  bool closed = false;    // under lock, like all below it
  std::size_t first = 0;  // the index of the oldest value
  std::size_t size = 0;
  rt::OperationQueue senders{};
  rt::OperationQueue receivers{};

  std::atomic<std::size_t> handles{1};

 private:
  void copy(void* to, const void* from) const {
    // The common sizes, without a call.
    if (element_bytes == 8) {
      std::memcpy(to, from, 8);
    } else if (element_bytes == 4) {
      std::memcpy(to, from, 4);
    } else {
      std::memcpy(to, from, element_bytes);
    }
  }

  [[gnu::always_inline]] bool attempt_send(ChannelOperation& operation, rt::Goroutine*& woken) {
    if (closed) return true;
    if (const auto [receiver, goroutine] = receivers.claim(); receiver != nullptr) {
      copy(receiver->element, operation.element);
      receiver->delivered = true;
      woken = goroutine;
    } else if (!send_to_buffer(operation.element)) {
      return false;
    }
    return operation.delivered = true;
  }

  [[gnu::always_inline]] bool attempt_receive(ChannelOperation& operation, rt::Goroutine*& woken) {
    const auto [sender, goroutine] = senders.claim();
    if (size != 0) {
      take_oldest(operation.element);
      if (sender != nullptr) copy(slot(size++), sender->element);
    } else if (sender != nullptr) {
      copy(operation.element, sender->element);
    } else {
      return closed || (closes_at != rt::kNever && rt::now() >= closes_at);
    }
    if (sender != nullptr) sender->delivered = true;
    woken = goroutine;
    return operation.delivered = true;
  }

  [[gnu::always_inline]] void take_oldest(void* element) {
    std::byte* oldest = slot(0);
    copy(element, oldest);
    if (holds_pointers) {
      rt::preserve(oldest, element_bytes);
      std::memset(oldest, 0, element_bytes);
    }
    first = first + 1 == capacity ? 0 : first + 1;
    --size;
  }
};

namespace stw::rt {

[[noreturn]] void throw_send_on_closed();

}  // namespace stw::rt
