// The reference collector: Boehm GC marks and sweeps, and our scheduler stops the world for it.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include <stwlab/collector.h>
#include <stwlab/collector/verifier.h>
#include "gc/boehm/live_sample.h"
#include "gc/boehm/poisoner.h"

namespace stw::gc {

class Boehm final : public Collector {
 public:
  explicit Boehm(const HeapSettings& settings);

  Batch take_batch(int p, std::size_t pool) override;
  Batch take_large(int p, std::size_t bytes, bool scanned) override;
  void prepare_large(Batch object, std::size_t bytes, bool scanned) override;
  rt::StopOutcome collect(StopReason reason) override;
  void run_thread(detail::FunctionRef<void()> life) override;
  rt::Duration cpu_time_of_threads() const override;
  std::uint64_t footprint_bytes() const override;
  std::uint64_t exact_live_bytes() override;
  Object object_at(const void* address) const override;
  bool is_freed(const void* address) const override;

 private:
  struct alignas(rt::kCacheLineBytes) FreeLists {
    std::uint32_t cycle = 0;  // the number of collections when the lists were filled
    std::uint32_t refills = 0;
    std::size_t sample_position = 0;
    std::array<char*, detail::kPools> heads{};
  };

  void note_new(int p, Batch batch, std::size_t object_bytes);

  const int markers_;
  std::vector<FreeLists> free_lists_;  // one for each P
  LiveSample sample_;
  // For the checking mode.
  std::optional<Verifier> verifier_;
  std::optional<Poisoner> poisoner_;
};

}  // namespace stw::gc
