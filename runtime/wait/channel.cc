#include "runtime/wait/channel.h"

#include <limits>
#include <memory>
#include <mutex>

#include "runtime/roots/globals.h"
#include "runtime/roots/malloc_roots.h"
#include "runtime/scheduler/scheduler.h"

namespace stw {

void rt::throw_send_on_closed() { throw ChannelClosed("send on a closed channel"); }

namespace detail {
namespace {

using namespace rt;

// With the channel's lock held, which this releases.
template <bool kSends>
[[gnu::noinline]] bool meet_partner(Channel& channel, void* element) {
  ChannelOperation operation{.channel = &channel, .element = element, .sends = kSends};
  Machine& m = *current_machine();
  if (Goroutine* woken = nullptr; channel.attempt(operation, woken)) {
    channel.lock.unlock();
    if (woken != nullptr) ready(*m.processor, *woken);
  } else {
    ChannelWaiter waiter{m.goroutine, false};
    operation.waiter = &waiter;
    channel.queue_for(operation).push(operation);
    park(m, [&] { channel.lock.unlock(); });
  }
  return operation.delivered;
}

// Taking the lock waits until every earlier store is complete, so few stores come before it.
template <bool kSends>
[[gnu::always_inline]] inline bool perform(Channel& channel, void* element) {
  bool delivered = true;
  {
    const Region region;
    machine_for("using a channel");
    channel.lock.lock();
    if (kSends ? channel.send_to_buffer(element) : channel.receive_from_buffer(element)) {
      channel.lock.unlock();
    } else {
      delivered = meet_partner<kSends>(channel, element);
    }
  }
  safepoint();
  return delivered;
}

[[gnu::noinline]] bool receive_until_closed(Channel* channel, void* element) {
  ChannelOperation only{.channel = channel, .element = element};
  select(&only, 1);
  return only.delivered;
}

}  // namespace

Channel* open_channel(std::size_t element_bytes, std::size_t capacity, Contents contents,
                      void (*discard)(void*)) {
  if (capacity > std::numeric_limits<std::ptrdiff_t>::max() / 2 / element_bytes) {
    throw std::length_error("a channel's capacity is too large");
  }
  const std::size_t bytes = element_bytes * capacity;
  const bool holds_pointers =
      capacity != 0 && heap_is_used.load(std::memory_order_relaxed) && may_hold_pointers(contents);
  // A buffer with no pointers follows the channel in the same allocation.
  const auto free = [](void* memory) { ::operator delete(memory); };
  std::unique_ptr<void, decltype(free)> memory(
      ::operator new(sizeof(Channel) + (holds_pointers ? 0 : bytes)), free);
  void* buffer =
      holds_pointers ? allocate_root_block(bytes) : static_cast<Channel*>(memory.get()) + 1;
  return ::new (memory.release())
      Channel{element_bytes, capacity, static_cast<std::byte*>(buffer), holds_pointers, discard};
}

void retain(Channel* channel) noexcept { channel->handles.fetch_add(1, std::memory_order_relaxed); }

void release(Channel* channel) noexcept {
  if (channel->handles.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  for (std::size_t i = 0; i < channel->size; ++i) channel->discard(channel->slot(i));
  if (channel->holds_pointers) {
    free_root_block(channel->buffer, channel->element_bytes * channel->capacity);
  }
  ::operator delete(channel);
}

void send(Channel* channel, const void* element) {
  if (!perform<true>(*channel, const_cast<void*>(element))) throw_send_on_closed();
}

bool receive(Channel* channel, void* element) {
  if (channel->closes_at == kNever) [[likely]]
    return perform<false>(*channel, element);
  return receive_until_closed(channel, element);
}

void close_after(Channel* channel, Duration duration) {
  channel->closes_at = later(now(), duration);
}

void close(Channel* channel) {
  bool was_closed;
  {
    const Region region;
    Processor& p = *machine_for("using a channel").processor;
    GoroutineList woken;
    {
      const std::lock_guard guard(channel->lock);
      was_closed = std::exchange(channel->closed, true);
      for (OperationQueue* queue : {&channel->receivers, &channel->senders}) {
        while (Goroutine* g = queue->claim().goroutine) woken.push(*g);
      }
    }
    while (Goroutine* g = woken.pop()) ready(p, *g);
  }
  safepoint();
  if (was_closed) throw ChannelClosed("close of a closed channel");
}

std::size_t size(Channel* channel) {
  const Region region;
  const std::lock_guard guard(channel->lock);
  return channel->size;
}

std::size_t capacity(const Channel* channel) { return channel->capacity; }

}  // namespace detail
}  // namespace stw
