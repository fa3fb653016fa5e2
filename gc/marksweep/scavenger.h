// Gives back to the OS the memory that the heap will not need before its next collection.
//
// A goroutine gives back the free blocks that stay unused for a while. It wakes only when there are
// such blocks, so a steady heap never sees it. And an allocation that grows a heap which is already
// too large first pays for that with the empty pages of blocks that other pools hold.
#pragma once

#include <atomic>
#include <optional>

#include <stwlab/collector/pacer.h>
#include "gc/marksweep/space.h"

namespace stw::gc {

class Scavenger {
 public:
  Scavenger(Space& space, const Pacer& pacer) : space_(space), pacer_(pacer) {}

  // For a goroutine outside any Region, once a cycle has ended.
  void wake_if_needed();
  // For a goroutine outside any Region, once it has allocated.
  void offset_growth();

 private:
  bool has_excess() const;
  // The life of the scavenger's goroutine.
  void scavenge_for_ever();
  Block unused_for_a_while();
  void release(Block most);
  // Returns the pages that it gave back, or nothing if no block is left to try.
  std::optional<std::size_t> trim_block();

  Space& space_;
  const Pacer& pacer_;
  std::atomic<bool> started_{false};
  std::atomic<bool> woken_{false};
  rt::Semaphore wake_;
};

}  // namespace stw::gc
