// Fills the dead objects of Boehm's heap with kPoison, for the checking mode. Boehm can list only
// the objects that it has marked, so this keeps a list of all that the program was given.
#pragma once

#include <atomic>
#include <cstddef>

#include <stwlab/collector.h>

namespace stw::gc {

class Poisoner {
 public:
  explicit Poisoner(Collector& collector);

  void note(Batch batch, std::size_t object_bytes);
  // Once marking has ended, and before anything is swept.
  void poison_dead(const rt::WorldStop&);

 private:
  const Collector& collector_;
  const std::size_t capacity_;
  char** const objects_;
  std::atomic<std::size_t> count_{0};
};

}  // namespace stw::gc
