/** The twin of workloads/gcbench.cc. */
final class GcBench implements Program {
  private static final int DEEPEST = 16;
  private static final long LAP_NODES = 1023;

  private final long stretched = bottomUp(nodesAt(DEEPEST + 2), new Worker()).size;
  private final Node longLived = topDown(newLeaf(nodesAt(DEEPEST)), new Worker());
  private final double[] array = new double[500_000];

  GcBench() {
    for (int i = 0; i < array.length / 2; i++) array[i] = 1.0 / (i + 1);
  }

  private static long nodesAt(int depth) {
    return (2L << depth) - 1;
  }

  private static Node newLeaf(long size) {
    return new Node(null, null, size);
  }

  private static Node topDown(Node node, Worker worker) {
    if (node.size == 1) return node;
    if (node.size == LAP_NODES) worker.lap();
    node.left = newLeaf(node.size / 2);
    node.right = newLeaf(node.size / 2);
    topDown(node.left, worker);
    topDown(node.right, worker);
    return node;
  }

  private static Node bottomUp(long size, Worker worker) {
    if (size == 1) return newLeaf(1);
    if (size == LAP_NODES) worker.lap();
    Node left = bottomUp(size / 2, worker);
    Node right = bottomUp(size / 2, worker);
    return new Node(left, right, size);
  }

  @Override
  public void step(Worker worker, int index) {
    for (int depth = 4; depth <= DEEPEST; depth += 2) {
      long size = nodesAt(depth);
      long trees = 2 * nodesAt(DEEPEST + 2) / size;
      long lapMask = LAP_NODES >> (depth + 1);
      for (long i = 0; i < trees; i++) {
        worker.sum += topDown(newLeaf(size), worker).size;
        if ((i & lapMask) == 0) worker.lap();
      }
      for (long i = 0; i < trees; i++) {
        worker.sum += bottomUp(size, worker).size;
        if ((i & lapMask) == 0) worker.lap();
      }
    }
  }

  @Override
  public long checksum() {
    Peer.require(Node.isIntact(longLived, nodesAt(DEEPEST)), "the long-lived tree lost a node");
    Peer.require(array[999] == 1.0 / 1000, "the long-lived array was overwritten");
    return stretched;
  }
}
