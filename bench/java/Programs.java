import java.util.Arrays;

/** The short programs. The workloads of the same names explain them. */
final class Programs {
  private static final int BATCH = 1024;

  static final class Alloc implements Program {
    /** Were it inlined, escape analysis would remove the allocation. */
    private static Node outlinedNewNode() {
      return new Node(null, null, 0);
    }

    @Override
    public void step(Worker worker, int index) {
      for (int i = 0; i < BATCH; i++) outlinedNewNode();
    }

    @Override
    public long checksum() {
      return 0;
    }
  }

  static final class Trees implements Program {
    private static final long LIVE_NODES = (64 << 20) / 32 - 1;
    private static final long SMALL_NODES = 1023;
    private final Node live = Node.build(LIVE_NODES);

    @Override
    public int threads() {
      return 2;
    }

    @Override
    public void step(Worker worker, int index) {
      Node tree = Node.build(SMALL_NODES);
      Peer.require(index % 64 != 0 || Node.isIntact(tree, SMALL_NODES), "a tree lost a node");
      worker.sum += tree.size;
    }

    @Override
    public long checksum() {
      Peer.require(Node.isIntact(live, LIVE_NODES), "the long-lived tree lost a node");
      return LIVE_NODES;
    }
  }

  static final class Window implements Program {
    private static final int SLOTS = 200_000;
    private final byte[][] ring = new byte[SLOTS][];

    @Override
    public void step(Worker worker, int index) {
      byte[] message = new byte[1024];
      Arrays.fill(message, (byte) index);
      ring[index % SLOTS] = message;
    }

    @Override
    public long checksum() {
      long sum = 0;
      for (byte[] message : ring) sum += message == null ? 0 : Byte.toUnsignedInt(message[0]);
      return sum;
    }
  }

  static final class Survivors implements Program {
    private static final int SLOTS = (16 << 20) / 32;
    private final Node[] table = new Node[SLOTS];
    private final Dice dice = new Dice();

    Survivors() {
      Arrays.setAll(table, slot -> new Node(null, null, (long) slot * BATCH));
    }

    @Override
    public void step(Worker worker, int index) {
      for (int i = 0; i < BATCH; i++) {
        Node node = new Node(null, null, 0);
        if (dice.below(8) != 0) continue;
        int slot = dice.below(SLOTS);
        node.size = (long) slot * BATCH + i;
        table[slot] = node;
      }
    }

    @Override
    public long checksum() {
      long sum = 0;
      for (int slot = 0; slot < SLOTS; slot++) {
        Peer.require(table[slot].size / BATCH == slot, "a survivor was overwritten");
        sum += table[slot].size % BATCH;
      }
      return sum;
    }
  }
}
