#include "gc/boehm/boehm.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <stwlab/collector/verifier.h>
#include "gc/boehm/libgc.h"
#include "gc/boehm/library.h"

namespace stw::gc {
namespace {

// A prime, so that it keeps step with no pattern of blocks or pages.
constexpr int kRefillsPerMeter = 13;

// Returns the next object of a free list, and zeroes the word that held it.
char* take_link(char* object) { return std::exchange(*reinterpret_cast<char**>(object), nullptr); }

}  // namespace

Boehm::Boehm(const HeapSettings& settings)
    : Collector(settings),
      markers_(marker_count(settings)),
      free_lists_(settings.procs),
      sample_(pacer().limit_bytes()) {
  libgc::start(markers_);
  if (settings.verify) {
    verifier_.emplace(*this);
    poisoner_.emplace(*this);
  }
}

void Boehm::note_new(int p, Batch batch, std::size_t object_bytes) {
  sample_.note(batch, object_bytes, free_lists_[p].sample_position);
  if (poisoner_) poisoner_->note(batch, object_bytes);
}

Batch Boehm::take_batch(int p, std::size_t pool) {
  FreeLists& lists = free_lists_[p];
  if (lists.cycle != pacer().cycles()) {
    // The lists are no roots, so a collection has freed whatever was on them.
    lists.heads.fill(nullptr);
    lists.cycle = pacer().cycles();
  }
  const std::size_t bytes = detail::object_bytes_of(pool);
  char* object = lists.heads[pool];
  if (object == nullptr) {
    // Boehm sweeps lazily inside this call, which is too short and frequent to meter every time.
    std::optional<rt::CpuMeter> sweeping;
    ++lists.refills;
    if (lists.refills % kRefillsPerMeter == 0) {
      sweeping.emplace(rt::CpuAccount::kCollector, kRefillsPerMeter);
    }
    object = static_cast<char*>(libgc::allocate_many(bytes, detail::is_scanned(pool)));
  }
  if (object == nullptr) return {};

  // Boehm links the free objects of a block from the top down, so neighbours form a batch.
  Batch batch{object, object + bytes};
  char* following = take_link(object);
  while (following == batch.next - bytes) {
    batch.next = following;
    following = take_link(following);
  }
  lists.heads[pool] = following;
  if (!detail::is_scanned(pool)) std::memset(batch.next, 0, batch.end - batch.next);
  note_new(p, batch, bytes);
  return batch;
}

Batch Boehm::take_large(int p, std::size_t bytes, bool scanned) {
  auto* object = static_cast<char*>(libgc::allocate_large(bytes, scanned));
  if (object == nullptr) return {};
  const Batch whole{object, object + GC_size(object)};
  note_new(p, whole, whole.end - whole.next);
  return whole;
}

void Boehm::prepare_large(Batch object, std::size_t, bool) {
  clear_between_safepoints(object.next, object.end);
}

rt::StopOutcome Boehm::collect(StopReason reason) {
  const rt::StopRequest request{.reason = reason, .needs_cpus = markers_ > 1};
  return rt::stop_the_world(request, [this](const rt::WorldStop& stop) {
    stop.work().phase = Phase::kCollect;
    pacer().begin_cycle(stop);
    if (verifier_) libgc::with_lock([&] { verifier_->before_marking(stop); });
    const std::uint64_t root_bytes = libgc::collect(stop, [&] {
      if (verifier_) verifier_->after_marking(stop);
      if (poisoner_) poisoner_->poison_dead(stop);
    });
    pacer().end_cycle(stop, sample_.live_bytes(stop), root_bytes);
  });
}

void Boehm::run_thread(detail::FunctionRef<void()> life) { libgc::run_registered(life); }

rt::Duration Boehm::cpu_time_of_threads() const { return libgc::cpu_time_of_markers(); }

std::uint64_t Boehm::footprint_bytes() const { return libgc::heap_bytes(); }

std::uint64_t Boehm::exact_live_bytes() { return libgc::count_marked_bytes(); }

Object Boehm::object_at(const void* address) const { return libgc::object_at(address); }

// Boehm does not record which slots of a block are free, so only the poison can tell those.
bool Boehm::is_freed(const void* address) const {
  const Object object = object_at(address);
  if (object.begin == nullptr) return libgc::is_in_free_block(address);
  const auto is_poison = [](char byte) { return static_cast<unsigned char>(byte) == kPoison; };
  return poisoner_ && std::all_of(object.begin, object.begin + object.bytes, is_poison);
}

}  // namespace stw::gc
