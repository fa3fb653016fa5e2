#include <stwlab/stwlab.h>

#include "random.h"
#include "steps.h"
#include "tree.h"

namespace {

using workloads::Node;
using Slot = stw::gc::Ptr<Node>;

constexpr long kBatchObjects = 1024;
constexpr long kOneIn = 8;

stw::gc::Ptr<Slot> table;
workloads::Random dice;

// A survivor is stamped with its slot, by which it is checked, and with its place in the batch.
void allocate_batch(long slots) {
  for (long i = 0; i < kBatchObjects; ++i) {
    Node* node = stw::gc::make<Node>();
    if (dice.below(kOneIn) != 0) continue;
    const long slot = dice.below(slots);
    node->size = slot * kBatchObjects + i;
    table[slot] = node;
  }
}

long checksum(stw::Workload& w, long slots) {
  long sum = 0;
  for (long slot = 0; slot < slots; ++slot) {
    if (table[slot]->size / kBatchObjects != slot) w.fail("a survivor was overwritten");
    sum += table[slot]->size % kBatchObjects;
  }
  return sum;
}

void survivors(stw::Workload& w) {
  const long slots = (w.get<long>("live_mib") << 20) / long{sizeof(Node)};
  table = stw::gc::make_array<Slot>(slots);
  for (long slot = 0; slot < slots; ++slot) {
    table[slot] = stw::gc::make<Node>(nullptr, nullptr, slot * kBatchObjects);
  }
  workloads::run_steps(
      w, "allocator", w.get<long>("batches"), [slots](workloads::Laps&) { allocate_batch(slots); },
      [&w, slots] { return checksum(w, slots); });
}

}  // namespace

STW_WORKLOAD(survivors, "Allocates 32-byte objects, of which one in eight replaces an older one")
    .param("live_mib", 16, "MiB of survivors", 1, 1 << 15)
    .param("batches", 8192, "Batches of 1,024 objects to allocate", 1)
    .param("warm_up", 0, "Batches to allocate before measuring starts", 0)
    .stops(0);
