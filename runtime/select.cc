#include <algorithm>
#include <array>
#include <span>

#include "runtime/channel.h"
#include "runtime/scheduler.h"
#include "runtime/timers.h"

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

// With all the channels locked, nothing can become ready between the last attempt and the parking.
ChannelOperation* choose_or_wait(Machine& m, std::span<ChannelOperation* const> operations,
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
    std::array<ChannelOperation*, kMaxSelectCases> shuffled;
    std::uint32_t cases = 0;
    for (ChannelOperation& operation : std::span(operations, count)) {
      if (operation.channel == nullptr) {
        otherwise = &operation;
        continue;
      }
      shuffled[cases] = &operation;
      std::swap(shuffled[cases], shuffled[m.random.below(cases + 1)]);
      ++cases;
    }
    chosen = choose_or_wait(m, {shuffled.data(), cases}, otherwise);
  }
  safepoint();
  if (chosen->sends && !chosen->delivered) throw_send_on_closed();
  return chosen - operations;
}
