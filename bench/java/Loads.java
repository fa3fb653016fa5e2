import java.util.concurrent.locks.LockSupport;

/** The twins of the endless loads in ../../workloads. */
final class Loads {
  static volatile long heartbeat;
  private static long crunched = 3;

  static Runnable prepare(String name) {
    return switch (name) {
      case "calls" -> Loads::calls;
      case "spin" -> Loads::spin;
      case "syscalls" -> Loads::syscalls;
      case "chunks" -> chunks();
      case "memmove" -> copies();
      default -> throw new IllegalArgumentException("no load " + name);
    };
  }

  /** The command line keeps every method whose name begins with `outlined` from being inlined. */
  private static void outlinedBeat() {
    heartbeat++;
  }

  private static void calls() {
    for (; ; ) outlinedBeat();
  }

  private static void spin() {
    for (; ; ) heartbeat++;
  }

  private static void syscalls() {
    for (; ; heartbeat++) LockSupport.parkNanos(200_000);
  }

  /** Both loops are counted. A round takes about a microsecond. */
  private static void outlinedCrunch(int rounds) {
    long x = crunched;
    for (int round = 0; round < rounds; round++) {
      for (int i = 0; i < 1000; i++) x = x * x + 1;
      heartbeat = round;
    }
    crunched = x;
  }

  /** Alternates 20 ms without a call with one return. Timing it also gets it fully compiled. */
  private static Runnable chunks() {
    int probe = 100;
    long best = Long.MAX_VALUE;
    for (int attempt = 0; attempt < 1000; attempt++) {
      long start = System.nanoTime();
      outlinedCrunch(probe);
      best = Math.min(best, System.nanoTime() - start);
    }
    int rounds = (int) (probe * 20_000_000L / best);
    return () -> {
      for (; ; ) outlinedCrunch(rounds);
    };
  }

  private static void outlinedCopy(byte[] from, byte[] to) {
    heartbeat++;
    System.arraycopy(from, 0, to, 0, from.length);
  }

  private static Runnable copies() {
    // Long copies are too few to get the method compiled.
    for (int i = 0; i < 20_000; i++) outlinedCopy(new byte[64], new byte[64]);
    byte[] from = new byte[64 << 20];
    byte[] to = new byte[64 << 20];
    return () -> {
      for (; ; ) outlinedCopy(from, to);
    };
  }
}
