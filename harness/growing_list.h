#pragma once

#include <atomic>

namespace stw::detail {

// A list that takes no lock: a node is complete before it is published, and is never removed.
template <class Node>
class GrowingList {
 public:
  void push(Node* node) {
    node->next = newest();
    while (!newest_.compare_exchange_weak(node->next, node)) {
    }
  }
  Node* newest() const { return newest_.load(); }

 private:
  std::atomic<Node*> newest_{nullptr};
};

}  // namespace stw::detail
