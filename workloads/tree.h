// Balanced binary trees on the heap, which can be checked for lost or reused nodes.
#pragma once

#include <stwlab/stwlab.h>

namespace workloads {

struct Node {
  stw::gc::Ptr<Node> left;
  stw::gc::Ptr<Node> right;
  long size = 0;  // of the tree from here down
  long padding = 0;
};
static_assert(sizeof(Node) == 32);

// For loads that drop the node at once. Were their twins in other languages inlined, those
// compilers would allocate nothing.
[[gnu::noinline]] inline Node* new_node() { return stw::gc::make<Node>(); }

inline Node* build_tree(long size) {
  Node* node = stw::gc::make<Node>();
  node->size = size;
  if (size > 1) node->left = build_tree(size / 2);
  if (size > 2) node->right = build_tree((size - 1) / 2);
  return node;
}

inline bool is_intact(const Node* node, long size) {
  if (node == nullptr) return size == 0;
  return size > 0 && node->size == size && is_intact(node->left, size / 2) &&
         is_intact(node->right, (size - 1) / 2);
}

}  // namespace workloads
