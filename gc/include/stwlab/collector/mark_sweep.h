// Our heap, marker and sweeper, as a collector that lacks only its cycle. Derive from it, and build
// collect() from the protected steps, in this order:
//
//   before the stop   finish_sweeping()
//   stopped           begin_cycle(), add_roots() for each class, mark(), end_cycle()
//   afterwards        after_cycle()
//
// To let the program go on in the middle of marking, call add_roots_lazily() in place of
// add_roots(). Then mark in later stops or between them, and end the cycle in a stop that finds no
// work left. The steps put their own times and sizes in the stop's record; you set its phase.
#pragma once

#include <stwlab/collector/interface.h>
#include <stwlab/collector/marker.h>
#include <stwlab/collector/roots.h>

#include <atomic>
#include <memory>

namespace stw::gc {

class MarkSweep : public Collector {
 public:
  explicit MarkSweep(const HeapSettings& settings);
  ~MarkSweep() override;

  Batch take_batch(int p, std::size_t pool) override;
  Batch take_large(int p, std::size_t bytes, bool scanned) override;
  void prepare_large(Batch object, std::size_t bytes, bool scanned) override;
  void trim() override;
  void shade(int p, const void* pointer) override;
  std::uint64_t footprint_bytes() const override;
  Object object_at(const void* address) const override;
  bool is_freed(const void* address) const override;

 protected:
  // ---- For a goroutine outside any Region ----

  // Allocation sweeps as it needs blocks. This sweeps the rest, which begin_cycle() would otherwise
  // do inside the pause.
  void finish_sweeping();
  // Sweeps up to `pieces` of a few blocks each. Returns whether any may be left.
  bool sweep(std::size_t pieces);

  // Marks until `budget` is spent, no work can be had or a stop is requested. Returns the effort
  // spent, which is 0 unless a cycle with lazy roots is under way. A goroutine of the program
  // records this time with note_stall().
  Effort mark_between_stops(Effort budget);

  // Once the stop that ended a cycle is over; at any other time it does no harm. It has spare
  // memory given back to the OS, and in the checking mode it poisons the dead objects.
  void after_cycle();

  // ---- For the goroutine that has stopped the world ----

  // No object is marked afterwards, and until end_cycle() new ones are born marked. It fails the
  // run if a cycle is under way.
  void begin_cycle(const rt::WorldStop& stop);

  // Leaves all that one class of roots points to for mark().
  void add_roots(const rt::WorldStop& stop, RootClass roots);

  // For every class at once, in the stop that begins the cycle. It reads only the globals now, and
  // takes a snapshot (see roots.h), from which marking draws the other roots as it goes.
  // needs_write_barrier() must return true.
  void add_roots_lazily(const rt::WorldStop& stop);

  // Marks on the calling thread until about `budget` is spent. Returns out_of_work().
  bool mark(const rt::WorldStop& stop, Effort budget = kUnlimitedEffort);

  // Every object that is not marked becomes garbage, to be swept later. It ends any snapshot, and
  // sets the pacer's next goal. It fails the run unless a cycle is under way and out of work.
  void end_cycle(const rt::WorldStop& stop);

  // ---- For any caller ----

  // Exact while the world is stopped. Otherwise it is a hint, since the barrier can add more.
  bool out_of_work() const;

  Marker& marker() { return marker_; }

 private:
  struct Parts;

  Effort add_piece_of_roots();

  const std::unique_ptr<Parts> parts_;
  Marker marker_;
  alignas(rt::kCacheLineBytes) std::atomic<bool> lazy_roots_left_{false};
};

}  // namespace stw::gc
