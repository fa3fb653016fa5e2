// The reference collector: Boehm GC marks and sweeps, and our scheduler stops the world for it.
#pragma once

#include <array>
#include <vector>

#include "gc/boehm/live_sample.h"
#include "gc/collector.h"

namespace stw::gc {

class Boehm final : public Collector {
 public:
  explicit Boehm(const HeapSettings& settings);

  Run take_run(int p, std::size_t pool) override;
  Run take_large(int p, std::size_t bytes, bool scanned) override;
  void prepare_large(Run object, std::size_t bytes, bool scanned) override;
  rt::StopOutcome collect(StopReason reason) override;
  void run_thread(detail::FunctionRef<void()> life) override;
  std::uint64_t footprint_bytes() const override;
  std::uint64_t exact_live_bytes() override;

 private:
  struct alignas(rt::kCacheLineBytes) FreeLists {
    std::uint32_t cycle = 0;  // the lists are no roots, so the next collection frees them
    std::size_t sample_position = 0;
    std::array<char*, detail::kPools> heads{};
  };

  const int markers_;
  std::vector<FreeLists> free_lists_;  // one for each P
  LiveSample sample_;
};

}  // namespace stw::gc
