// The checking mode: a second, plain marker that runs only while the world is stopped.
//
// It traces the heap as a cycle begins and again as it ends. An object that both traces reach, and
// that the real marker did not, is about to be lost. One trace alone proves nothing, since a stale
// word that comes or goes in between can point at garbage.
#pragma once

#include <cstddef>
#include <cstdint>

#include <stwlab/collector/interface.h>

namespace stw::gc {

// In the checking mode a collector fills dead objects with this byte, so that a use of one shows.
inline constexpr unsigned char kPoison = 0xdb;

// MarkSweep has one already. Any other collector makes one if HeapSettings::verify is set, and
// calls it in the stops that begin and end each cycle. It sees the heap through object_at().
class Verifier {
 public:
  explicit Verifier(Collector& collector);

  void before_marking(const rt::WorldStop& stop);
  // Before anything is swept. Fails the run if an object was missed.
  void after_marking(const rt::WorldStop& stop);

 private:
  enum Trace : std::uint8_t { kBefore = 1, kAfter = 2 };
  struct Page;

  void trace(const rt::WorldStop& stop, Trace which);
  void scan(const void* begin, const void* end, Trace which);
  // The traces that have reached the object which begins here.
  std::uint8_t& reached(const void* object);

  const Collector& collector_;
  Page** const pages_;  // one for each part of the address space that has held an object
  Page* newest_page_ = nullptr;
  const std::size_t capacity_;
  const void** const stack_;
  std::size_t depth_ = 0;
};

}  // namespace stw::gc
