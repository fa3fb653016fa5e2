// After the Splay benchmark of V8's Octane suite. Most objects outlive many collections, and every
// search rewrites pointers in old ones.
#include <stwlab/stwlab.h>

#include "random.h"
#include "splay_tree.h"
#include "steps.h"
#include "tree.h"

namespace {

using stw::gc::Ptr;

constexpr long kPayloadNodes = 127;
constexpr long kKeyLimit = 1 << 30;

struct Entry {
  long key = 0;
  Ptr<workloads::Node> payload;
  Ptr<Entry> less;
  Ptr<Entry> more;
};

Ptr<Entry> root;
Ptr<Entry> scratch;
workloads::Random dice;

Entry* new_entry(long key) {
  return stw::gc::make<Entry>(key, workloads::build_tree(kPayloadNodes), nullptr, nullptr);
}

void insert_new_key() {
  long key = 0;
  do {
    key = dice.below(kKeyLimit);
    root = workloads::splay<Entry>(root, key, scratch);
  } while (root->key == key);
  root = workloads::insert_above<Entry>(root, new_entry(key));
}

void replace_an_entry(workloads::Laps&) {
  insert_new_key();
  workloads::remove_before_root(root, scratch.get());
}

// Adds up the keys, which must lie between `low` and `high` and be in order.
long sum_of_keys(stw::Workload& w, const Entry* entry, long low, long high, long& entries) {
  if (entry == nullptr) return 0;
  if (entry->key <= low || entry->key >= high) w.fail("the keys are out of order");
  if (!is_intact(entry->payload, kPayloadNodes)) w.fail("a payload lost a node");
  ++entries;
  return entry->key + sum_of_keys(w, entry->less, low, entry->key, entries) +
         sum_of_keys(w, entry->more, entry->key, high, entries);
}

void splay(stw::Workload& w) {
  const long entries = w.get<long>("entries");
  scratch = stw::gc::make<Entry>();
  root = new_entry(dice.below(kKeyLimit));
  for (long i = 1; i < entries; ++i) insert_new_key();

  workloads::run_steps(w, "splayer", w.get<long>("replacements"), replace_an_entry, [&w, entries] {
    long found = 0;
    const long sum = sum_of_keys(w, root, -1, kKeyLimit, found);
    if (found != entries) w.fail("the tree lost an entry");
    return sum;
  });
}

}  // namespace

STW_WORKLOAD(splay, "Replaces the entries of a splay tree, and so rewrites old objects")
    .param("entries", 8000, "Entries in the tree, of 4 KiB each", 1, 8'000'000)
    .param("replacements", 50'000, "Entries to insert and remove", 1)
    .param("warm_up", 0, "Replacements before measuring starts", 0)
    .stops(0);
