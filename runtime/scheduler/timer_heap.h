// Entries ordered by time, any of which can be removed. std::priority_queue cannot do that, and a
// time-out has to be found again to be cancelled.
#pragma once

#include <stwlab/runtime/clock.h>

#include <algorithm>
#include <cstddef>

namespace stw::rt {

// An Entry has a Time `until`, and a `note_position(std::size_t)`, which the heap calls with the
// entry's new position whenever it moves. Positions count from 1; 0 means that it has left.
template <class Entry>
class TimerHeap {
 public:
  // `room` must hold as many entries as the heap ever will.
  void use(Entry* room) { entries_ = room; }

  bool empty() const { return size_ == 0; }
  Time earliest() const { return empty() ? kNever : entries_[0].until; }

  void add(const Entry& entry) {
    ++size_;
    settle(size_ - 1, entry);
  }

  Entry remove_earliest() { return remove(1); }

  Entry remove(std::size_t position) {
    const std::size_t index = position - 1;
    const Entry removed = entries_[index];
    removed.note_position(0);
    --size_;
    if (index != size_) settle(index, entries_[size_]);
    return removed;
  }

 private:
  // Four children make the tree half as deep as two would, and they lie side by side in memory.
  static constexpr std::size_t kChildren = 4;

  static std::size_t parent_of(std::size_t index) { return (index - 1) / kChildren; }
  static std::size_t first_child_of(std::size_t index) { return index * kChildren + 1; }

  void place(std::size_t index, const Entry& entry) {
    entries_[index] = entry;
    entry.note_position(index + 1);
  }

  // Moves the hole at `index` up or down to where `entry` belongs, and fills it.
  void settle(std::size_t index, Entry entry) {
    while (index > 0 && entry.until < entries_[parent_of(index)].until) {
      place(index, entries_[parent_of(index)]);
      index = parent_of(index);
    }
    while (first_child_of(index) < size_) {
      const std::size_t first = first_child_of(index);
      const Entry* child = std::ranges::min_element(
          entries_ + first, entries_ + std::min(first + kChildren, size_), {}, &Entry::until);
      if (child->until >= entry.until) break;
      place(index, *child);
      index = child - entries_;
    }
    place(index, entry);
  }

  Entry* entries_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace stw::rt
