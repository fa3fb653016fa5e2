#include <stwlab/collector.h>

#include <optional>

#include "gc/marksweep/scavenger.h"
#include "gc/marksweep/space.h"
#include "gc/marksweep/work_pool.h"

namespace stw::gc {
namespace {

// What one call of rt::advance_root_snapshot() is charged.
constexpr Effort kEffortPerRootPiece = 16 << 10;

// The runtime calls plain functions for a snapshot, and a run has only one marker.
Marker* snapshot_marker = nullptr;

void shade_roots(const void* begin, const void* end) {
  snapshot_marker->shade_roots(processor_id(), begin, end);
}

void shade_overwritten(const void* begin, const void* end) {
  snapshot_marker->shade_words(processor_id(), begin, end);
}

std::int64_t nanoseconds_since(rt::Time begin) { return (rt::now() - begin).count(); }

}  // namespace

struct MarkSweep::Parts {
  Parts(const HeapSettings& settings, const Pacer& pacer)
      : space(settings, pacer.limit_bytes()), pool(settings.procs), scavenger(space, pacer) {}

  Space space;
  WorkPool pool;
  Scavenger scavenger;
  std::optional<Verifier> verifier;
};

MarkSweep::MarkSweep(const HeapSettings& settings)
    : Collector(settings),
      parts_(std::make_unique<Parts>(settings, pacer())),
      marker_(parts_->space.layout(), parts_->pool, settings.procs) {
  if (settings.verify) parts_->verifier.emplace(*this);
  snapshot_marker = &marker_;
}

MarkSweep::~MarkSweep() = default;

Batch MarkSweep::take_batch(int p, std::size_t pool) { return parts_->space.take_batch(p, pool); }

Batch MarkSweep::take_large(int /*p*/, std::size_t bytes, bool /*scanned*/) {
  return parts_->space.take_large(bytes);
}

void MarkSweep::prepare_large(Batch object, std::size_t /*bytes*/, bool scanned) {
  parts_->space.prepare_large(object, scanned);
}

void MarkSweep::trim() { parts_->scavenger.offset_growth(); }

void MarkSweep::shade(int p, const void* pointer) { marker_.shade(p, pointer); }

std::uint64_t MarkSweep::footprint_bytes() const { return parts_->space.store().footprint_bytes(); }

Object MarkSweep::object_at(const void* address) const { return parts_->space.object_at(address); }

bool MarkSweep::is_freed(const void* address) const { return parts_->space.is_freed(address); }

void MarkSweep::finish_sweeping() { parts_->space.finish_sweeping(); }

bool MarkSweep::sweep(std::size_t pieces) { return parts_->space.sweep(pieces); }

void MarkSweep::begin_cycle(const rt::WorldStop& stop) {
  if (parts_->space.is_marking()) fail("the collector began a cycle before the last had ended");
  pacer().begin_cycle(stop);
  parts_->space.begin_marking(stop);
  marker_.begin(stop, parts_->space.white());
  if (parts_->verifier) parts_->verifier->before_marking(stop);
}

void MarkSweep::add_roots(const rt::WorldStop& stop, RootClass roots) {
  const rt::Time begin = rt::now();
  const int p = processor_id();
  visit_roots(stop, roots,
              [&](const void* first, const void* end) { marker_.add_roots(p, first, end); });
  const std::int64_t spent = nanoseconds_since(begin);
  stop.work().mark_ns += spent;
  stop.work().roots_ns += spent;
}

void MarkSweep::add_roots_lazily(const rt::WorldStop& stop) {
  add_roots(stop, RootClass::kGlobals);
  begin_snapshot(stop, shade_roots, shade_overwritten);
  lazy_roots_left_.store(true, std::memory_order_relaxed);
}

Effort MarkSweep::add_piece_of_roots() {
  if (!rt::advance_root_snapshot()) lazy_roots_left_.store(false, std::memory_order_relaxed);
  return kEffortPerRootPiece;
}

bool MarkSweep::mark(const rt::WorldStop& stop, Effort budget) {
  if (out_of_work()) return true;
  const rt::Time begin = rt::now();
  while (budget > 0) {
    budget -= marker_.drain(processor_id(), budget, Marker::Until::kDone);
    if (budget <= 0 || !lazy_roots_left_.load(std::memory_order_relaxed)) break;
    const rt::Time roots_begin = rt::now();
    budget -= add_piece_of_roots();
    stop.work().roots_ns += nanoseconds_since(roots_begin);
  }
  stop.work().mark_ns += nanoseconds_since(begin);
  return out_of_work();
}

Effort MarkSweep::mark_between_stops(Effort budget) {
  const rt::Region region;
  const rt::CpuMeter marking(rt::CpuAccount::kCollector);
  Effort spent = 0;
  while (snapshot_is_open() && spent < budget && !detail::stop_requested()) {
    spent += marker_.drain(processor_id(), budget - spent, Marker::Until::kStopRequested);
    if (spent >= budget || !lazy_roots_left_.load(std::memory_order_relaxed)) break;
    spent += add_piece_of_roots();
  }
  return spent;
}

bool MarkSweep::out_of_work() const {
  return !lazy_roots_left_.load(std::memory_order_relaxed) && marker_.done();
}

void MarkSweep::end_cycle(const rt::WorldStop& stop) {
  if (!parts_->space.is_marking()) fail("the collector ended a cycle that it had not begun");
  if (!out_of_work()) fail("the collector ended a cycle with marking left to do");
  if (snapshot_is_open()) end_snapshot(stop);
  if (parts_->verifier) parts_->verifier->after_marking(stop);
  parts_->space.end_marking(stop);
  pacer().end_cycle(stop, marker_.marked_bytes(), marker_.take_root_bytes(stop));
}

void MarkSweep::after_cycle() {
  // Dead objects are poisoned at once, so that a use of one shows.
  if (parts_->verifier) finish_sweeping();
  parts_->scavenger.wake_if_needed();
}

}  // namespace stw::gc
