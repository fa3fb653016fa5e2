// Gives back to the OS the free blocks that the heap will not need before its next collection.
// It is a goroutine that wakes only when there are such blocks, so a steady heap never sees it.
#pragma once

#include <atomic>

#include "gc/marksweep/space.h"
#include "gc/pacer.h"

namespace stw::gc {

class Scavenger {
 public:
  Scavenger(Space& space, const Pacer& pacer) : space_(space), pacer_(pacer) {}

  // For a goroutine outside any Region, once a cycle has ended.
  void wake_if_needed();

 private:
  bool has_excess() const;
  void live();
  Block unused_for_a_while();
  void release(Block most);

  Space& space_;
  const Pacer& pacer_;
  std::atomic<bool> started_{false};
  std::atomic<bool> woken_{false};
  rt::Semaphore wake_;
};

}  // namespace stw::gc
