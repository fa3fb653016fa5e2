// The checking mode: a second, plain marker that runs only while the world is stopped.
//
// It traces the heap as a cycle begins and again as it ends. An object that both traces reach, and
// that the real marker did not, is about to be lost. One trace alone proves nothing, since a stale
// word that comes or goes in between can point at garbage.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gc/marksweep/space.h"

namespace stw::gc {

class Verifier {
 public:
  explicit Verifier(const Space& space);

  void before_marking(const rt::WorldStop& stop);
  // Fails the run if an object was missed.
  void after_marking(const rt::WorldStop& stop);

 private:
  enum Trace : std::uint8_t { kBefore = 1, kAfter = 2 };

  void trace(const rt::WorldStop& stop, Trace which);
  void scan(const void* begin, const void* end, Trace which);

  const Space& space_;
  std::uint8_t* const reached_;  // the traces that reached the object at each granule
  std::size_t* const stack_;
  std::size_t depth_ = 0;
};

}  // namespace stw::gc
