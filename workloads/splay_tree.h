// Sleator and Tarjan's top-down splay tree, for any Entry with `key`, `less` and `more`.
#pragma once

namespace workloads {

// Returns the new root: the entry with `key`, or else the last one on the way to it. The entries
// that the search passes are hung from `scratch` meanwhile.
template <class Entry>
Entry* splay(Entry* root, long key, Entry* scratch) {
  Entry* greatest_less = scratch;
  Entry* least_more = scratch;
  while (key != root->key) {
    if (key < root->key) {
      Entry* child = root->less;
      if (child != nullptr && key < child->key) {
        root->less = child->more;
        child->more = root;
        root = child;
      }
      if (root->less == nullptr) break;
      least_more->less = root;
      least_more = root;
      root = root->less;
    } else {
      Entry* child = root->more;
      if (child != nullptr && key > child->key) {
        root->more = child->less;
        child->less = root;
        root = child;
      }
      if (root->more == nullptr) break;
      greatest_less->more = root;
      greatest_less = root;
      root = root->more;
    }
  }
  greatest_less->more = root->less;
  least_more->less = root->more;
  root->less = scratch->more;
  root->more = scratch->less;
  return root;
}

// Makes `entry` the root in place of `root`, which has been splayed for its key and differs from
// it.
template <class Entry>
Entry* insert_above(Entry* root, Entry* entry) {
  if (entry->key < root->key) {
    entry->less = root->less;
    entry->more = root;
    root->less = nullptr;
  } else {
    entry->more = root->more;
    entry->less = root;
    root->more = nullptr;
  }
  return entry;
}

// Unlinks and returns the entry just before the root, or the root itself if that is the least.
template <class Pointer, class Entry>
Entry* remove_before_root(Pointer& root, Entry* scratch) {
  Entry* top = root;
  if (top->less == nullptr) {
    root = top->more;
    return top;
  }
  Entry* before = splay<Entry>(top->less, top->key, scratch);
  top->less = before->less;
  return before;
}

}  // namespace workloads
