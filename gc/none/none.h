// The control: it stops the world as the others do, and frees nothing.
#pragma once

#include <atomic>

#include <stwlab/collector.h>

namespace stw::gc {

class None final : public Collector {
 public:
  explicit None(const HeapSettings& settings);

  Batch take_batch(int p, std::size_t pool) override;
  Batch take_large(int p, std::size_t bytes, bool scanned) override;
  void prepare_large(Batch, std::size_t, bool) override {}
  rt::StopOutcome collect(StopReason reason) override;
  bool frees_memory() const override { return false; }
  std::uint64_t footprint_bytes() const override { return used_.load(std::memory_order_relaxed); }

 private:
  Batch take(std::size_t bytes);

  const std::size_t capacity_;
  char* const memory_;
  std::atomic<std::size_t> used_{0};
};

}  // namespace stw::gc
