/** The twin of workloads/splay.cc and splay_tree.h. */
final class Splay implements Program {
  private static final long PAYLOAD_NODES = 127;
  private static final long KEY_LIMIT = 1 << 30;

  private static final class Entry {
    final long key;
    final Node payload;
    Entry less;
    Entry more;

    Entry(long key, Node payload) {
      this.key = key;
      this.payload = payload;
    }
  }

  private final Dice dice = new Dice();
  private final Entry scratch = new Entry(0, null);
  private Entry root = new Entry(dice.below(KEY_LIMIT), Node.build(PAYLOAD_NODES));

  Splay() {
    for (int i = 1; i < 8000; i++) insertNewKey();
  }

  private Entry splay(Entry top, long key) {
    Entry greatestLess = scratch;
    Entry leastMore = scratch;
    while (key != top.key) {
      if (key < top.key) {
        Entry child = top.less;
        if (child != null && key < child.key) {
          top.less = child.more;
          child.more = top;
          top = child;
        }
        if (top.less == null) break;
        leastMore.less = top;
        leastMore = top;
        top = top.less;
      } else {
        Entry child = top.more;
        if (child != null && key > child.key) {
          top.more = child.less;
          child.less = top;
          top = child;
        }
        if (top.more == null) break;
        greatestLess.more = top;
        greatestLess = top;
        top = top.more;
      }
    }
    greatestLess.more = top.less;
    leastMore.less = top.more;
    top.less = scratch.more;
    top.more = scratch.less;
    return top;
  }

  private void insertNewKey() {
    long key;
    do {
      key = dice.below(KEY_LIMIT);
      root = splay(root, key);
    } while (root.key == key);
    Entry entry = new Entry(key, Node.build(PAYLOAD_NODES));
    if (key < root.key) {
      entry.less = root.less;
      entry.more = root;
      root.less = null;
    } else {
      entry.more = root.more;
      entry.less = root;
      root.more = null;
    }
    root = entry;
  }

  @Override
  public void step(Worker worker, int index) {
    insertNewKey();
    if (root.less == null) {
      root = root.more;
    } else {
      root.less = splay(root.less, root.key).less;
    }
  }

  private static long sumOfKeys(Entry entry) {
    if (entry == null) return 0;
    Peer.require(Node.isIntact(entry.payload, PAYLOAD_NODES), "a payload lost a node");
    return entry.key + sumOfKeys(entry.less) + sumOfKeys(entry.more);
  }

  @Override
  public long checksum() {
    return sumOfKeys(root);
  }
}
