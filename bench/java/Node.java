/** The twin of workloads/tree.h. It takes 32 bytes, under ZGC with compact object headers. */
final class Node {
  Node left;
  Node right;
  long size;

  Node(Node left, Node right, long size) {
    this.left = left;
    this.right = right;
    this.size = size;
  }

  static Node build(long size) {
    Node node = new Node(null, null, size);
    if (size > 1) node.left = build(size / 2);
    if (size > 2) node.right = build((size - 1) / 2);
    return node;
  }

  static boolean isIntact(Node node, long size) {
    if (node == null) return size == 0;
    return size > 0
        && node.size == size
        && isIntact(node.left, size / 2)
        && isIntact(node.right, (size - 1) / 2);
  }
}
