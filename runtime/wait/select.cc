#include <algorithm>
#include <array>
#include <span>

#include "runtime/scheduler/scheduler.h"
#include "runtime/scheduler/timers.h"
#include "runtime/wait/channel.h"

namespace stw::rt {
namespace {

using detail::Channel;
using detail::kMaxSelectCases;

// Each channel once, in order of address, so that two selects cannot deadlock.
class ChannelLocks {
 public:
  explicit ChannelLocks(std::span<ChannelOperation* const> operations) {
    for (const ChannelOperation* operation : operations) channels_[count_++] = operation->channel;
    std::sort(channels_.data(), channels_.data() + count_, std::less<>());
    count_ = std::unique(channels_.data(), channels_.data() + count_) - channels_.data();
  }

  void lock() const {
    for (std::size_t i = 0; i < count_; ++i) channels_[i]->lock.lock();
  }

  void unlock() const {
    for (std::size_t i = 0; i < count_; ++i) channels_[i]->lock.unlock();
  }

 private:
  std::size_t count_ = 0;
  std::array<Channel*, kMaxSelectCases> channels_;
};

// Tries the cases in a random order, locking only one that looks ready. If none is, it leaves them
// shuffled.
ChannelOperation* choose_ready(Machine& m, std::span<ChannelOperation*> operations) {
  for (auto left = static_cast<std::uint32_t>(operations.size()); left > 0; --left) {
    std::swap(operations[m.random.below(left)], operations[left - 1]);
    ChannelOperation& operation = *operations[left - 1];
    Channel& channel = *operation.channel;
    if (!channel.looks_ready(operation.sends)) continue;
    Goroutine* woken = nullptr;
    channel.lock.lock();
    const bool done = channel.attempt(operation, woken);
    channel.lock.unlock();
    if (woken != nullptr) ready(*m.processor, *woken);
    if (done) return &operation;
  }
  return nullptr;
}

// With all the channels locked, nothing can become ready between the last attempt and the parking.
[[gnu::noinline]] ChannelOperation* choose_or_wait(Machine& m,
                                                   std::span<ChannelOperation* const> operations,
                                                   ChannelOperation* otherwise) {
  const ChannelLocks locks(operations);
  locks.lock();
  for (ChannelOperation* operation : operations) {
    if (Goroutine* woken = nullptr; operation->channel->attempt(*operation, woken)) {
      locks.unlock();
      if (woken != nullptr) ready(*m.processor, *woken);
      return operation;
    }
  }
  if (otherwise != nullptr) {
    locks.unlock();
    return otherwise;
  }

  ChannelWaiter waiter{m.goroutine, true};
  ChannelOperation* first_to_close = operations[0];
  for (ChannelOperation* operation : operations) {
    operation->waiter = &waiter;
    operation->channel->queue_for(*operation).push(*operation);
    if (operation->channel->closes_at < first_to_close->channel->closes_at)
      first_to_close = operation;
  }
  const Time until = first_to_close->channel->closes_at;
  const auto claim = [&] { return waiter.choose(*first_to_close); };
  Timeout timeout{claim};
  park(m, [&] {
    if (until != kNever) add_sleeper(*waiter.goroutine, until, &timeout);
    locks.unlock();
  });
  if (until != kNever) cancel(timeout);

  ChannelOperation* chosen = waiter.chosen.load(std::memory_order_relaxed);
  for (ChannelOperation* operation : operations) {
    if (operation == chosen && operation->delivered) continue;  // its partner has removed it
    const std::lock_guard guard(operation->channel->lock);
    operation->channel->queue_for(*operation).remove(*operation);
  }
  return chosen;
}

}  // namespace
}  // namespace stw::rt

std::size_t stw::detail::select(ChannelOperation* operations, std::size_t count) {
  using namespace rt;
  const ChannelOperation* chosen;
  {
    const Region region;
    Machine& m = machine_for("stw::select");
    ChannelOperation* otherwise = nullptr;
    std::array<ChannelOperation*, kMaxSelectCases> cases;
    std::size_t channels = 0;
    for (ChannelOperation& operation : std::span(operations, count)) {
      (operation.channel == nullptr ? otherwise : cases[channels++]) = &operation;
    }
    chosen = choose_ready(m, {cases.data(), channels});
    if (chosen == nullptr) chosen = choose_or_wait(m, {cases.data(), channels}, otherwise);
  }
  safepoint();
  if (chosen->sends && !chosen->delivered) throw_send_on_closed();
  return chosen - operations;
}
