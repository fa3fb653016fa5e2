// A collector hands out sound memory, follows pointers between objects, and reclaims the rest.
#include <array>

#include "objects.h"

namespace conformance {
namespace {

using stw::gc::Ptr;

// From the smallest size class to objects that are too large for any.
constexpr std::array<std::size_t, 6> kSizes{15, 100, kObjectBytes, 20'000, 100'000, 2 * kMiB};

// Makes three times as much garbage as the heap may hold, and never asks for a collection.
void reclaiming() {
  const std::size_t share = 3 * stw::gc::statistics().limit_bytes / (kSizes.size() - 1);
  for (const std::size_t bytes : kSizes) {
    // The smallest objects take long to make, and so get less.
    const std::size_t total = bytes == kSizes.front() ? 4 * kMiB : share;
    for (std::size_t made = 0; made < total; made += bytes) make_filled(bytes, kGarbage);
  }
  const stw::gc::Statistics heap = stw::gc::statistics();
  expect(heap.footprint_bytes < 2 * heap.limit_bytes, "the heap grew far past its limit");
}

void zeroing() {
  for (const std::size_t bytes : kSizes) {
    for (std::size_t made = 0; made < 6 * kMiB; made += bytes) {
      Object object = stw::gc::make_array<unsigned char>(bytes);
      expect(is_filled(object, bytes, 0), "a new object was not zeroed");
      std::memset(object, kGarbage, bytes);
      keep(object);
    }
  }
}

// Only the address of each object's last byte is kept.
void interior_pointers() {
  std::array<std::array<Object volatile, 4>, kSizes.size()> last_bytes{};
  for (std::size_t size = 0; size < kSizes.size(); ++size) {
    for (Object volatile& last : last_bytes[size]) {
      last = make_filled(kSizes[size], kLive) + kSizes[size] - 1;
    }
  }
  for (std::size_t size = 0; size < kSizes.size(); ++size) {
    collect();
    for (std::size_t made = 0; made < 4 * kMiB; made += kSizes[size]) {
      make_filled(kSizes[size], kGarbage);
    }
    for (Object last : last_bytes[size]) expect_intact(last + 1 - kSizes[size], kSizes[size]);
  }
}

struct Link {
  Ptr<Link> next;
  std::size_t number = 0;
};

constexpr const char* kLostLink = "an object that only another object pointed to was freed";

// A marker with a fixed stack overflows on the array, and one that recurses on the list.
void linked_objects() {
  constexpr std::size_t kLinks = 100'000;
  Link* list = nullptr;
  auto* array = stw::gc::make_array<Ptr<Link>>(kLinks);
  for (std::size_t i = 1; i <= kLinks; ++i) {
    list = stw::gc::make<Link>(list, i);
    array[i - 1] = stw::gc::make<Link>(stw::gc::make<Link>(nullptr, i), i);
  }
  collect();
  for (std::size_t i = 0; i < 10 * kLinks; ++i) keep(stw::gc::make<Link>());
  for (std::size_t i = kLinks; i > 0; --i, list = list->next) {
    expect(list != nullptr && list->number == i, kLostLink);
    expect(array[i - 1]->number == i && array[i - 1]->next->number == i, kLostLink);
  }
}

constexpr std::size_t kSlots = 1 << 16;

Ptr<Link>* make_slots() {
  auto* slots = stw::gc::make_array<Ptr<Link>>(kSlots);
  for (std::size_t i = 0; i < kSlots; ++i) slots[i] = stw::gc::make<Link>(nullptr, i + 1);
  return slots;
}

// Exchanges two slots that lie far apart, so that over many turns some object goes from where
// marking has yet to come to where it has already been.
void exchange(Ptr<Link>* slots, std::size_t turn) {
  Ptr<Link>& first = slots[turn % kSlots];
  Ptr<Link>& second = slots[turn * 7919 % kSlots];
  Link* const moved = first;
  first = second;
  second = moved;
}

void expect_every_object(const Ptr<Link>* slots) {
  std::size_t sum = 0;
  for (std::size_t i = 0; i < kSlots; ++i) sum += slots[i]->number;
  expect(sum == kSlots * (kSlots + 1) / 2, "an object was freed after its pointer had moved");
}

// Allocation brings most of the collections on, since a collector may do all of one that is asked
// for in a single stop, where no pointer can move.
void moving_pointers() {
  Ptr<Link>* const mine = make_slots();
  Ptr<Link>* const theirs = make_slots();
  {
    Companions mutators;
    mutators.start([theirs](Companions& self) {
      for (std::size_t turn = 0; !self.dismissed(); ++turn, self.step()) exchange(theirs, turn);
    });
    for (std::size_t turn = 0; turn < 32 * kMiB / sizeof(Link); ++turn) {
      exchange(mine, turn);
      keep(stw::gc::make<Link>());
    }
    for (int collection = 0; collection < 5; ++collection) {
      mutators.await_step();
      collect();
    }
  }
  expect_every_object(mine);
  expect_every_object(theirs);
}

CONFORMANCE_CHECK(reclaiming, "Heap: garbage of every size is reclaimed");
CONFORMANCE_CHECK(zeroing, "Heap: new objects are zeroed");
CONFORMANCE_CHECK(interior_pointers, "Heap: a pointer into an object keeps it");
CONFORMANCE_CHECK(linked_objects, "Heap: a long list and a wide array are kept");
CONFORMANCE_CHECK(moving_pointers, "Heap: pointers that move during a collection are kept")
    .param("verify_heap", true, "Marks again, so that a missed object is found at once");

}  // namespace
}  // namespace conformance
