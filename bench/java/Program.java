import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The twin of a workload in ../../workloads. Its constructor sets it up. */
interface Program {
  default int threads() {
    return 1;
  }

  /** Each thread calls this, with an index that counts up from 0. */
  void step(Worker worker, int index);

  /** Checks the heap, and sums it up. */
  long checksum();

  /** One thread's state. A collector may move two side by side, so each fills a cache line. */
  final class Worker {
    long last;
    long longest;
    long sum; // is added to the checksum
    long padding1, padding2, padding3, padding4, padding5, padding6, padding7, padding8;

    void lap() {
      long now = System.nanoTime();
      longest = Math.max(longest, now - last);
      last = now;
    }
  }

  static void measure(Peer peer) throws IOException, InterruptedException {
    SafepointLog log = new SafepointLog();
    Program program = named(peer.text("--program"));
    List<Worker> workers = new ArrayList<>();
    while (workers.size() < program.threads()) workers.add(new Worker());
    System.gc();
    // In parts, so that the JIT has seen the end of the loop too before the timed steps begin.
    int warmUp = peer.number("--warm-up");
    for (long part = 0; part < 4; part++) {
      repeat(program, workers, (int) (warmUp * part / 4), (int) (warmUp * (part + 1) / 4));
    }

    log.readNew();
    long wall = repeat(program, workers, warmUp, warmUp + peer.number("--steps"));
    List<SafepointLog.Safepoint> safepoints = log.readNew();
    peer.report("peak_rss_bytes", Peer.peakResidentBytes());
    peer.report("wall_ns", wall);
    peer.report("gc_pause_ns", safepoints.stream().map(each -> each.time("Total")).toList());
    peer.report("worst_delay_ns", workers.stream().mapToLong(w -> w.longest).max().orElseThrow());
    peer.report("checksum", program.checksum() + workers.stream().mapToLong(w -> w.sum).sum());
  }

  private static Program named(String name) {
    return switch (name) {
      case "alloc" -> new Programs.Alloc();
      case "trees" -> new Programs.Trees();
      case "window" -> new Programs.Window();
      case "survivors" -> new Programs.Survivors();
      case "gcbench" -> new GcBench();
      case "splay" -> new Splay();
      default -> throw new IllegalArgumentException("no program " + name);
    };
  }

  /** Returns the nanoseconds that it took. */
  private static long repeat(Program program, List<Worker> workers, int first, int end)
      throws InterruptedException {
    List<Thread> threads = new ArrayList<>();
    long start = System.nanoTime();
    for (Worker worker : workers) {
      threads.add(Thread.ofPlatform().start(() -> work(program, worker, first, end)));
    }
    for (Thread thread : threads) thread.join();
    return System.nanoTime() - start;
  }

  private static void work(Program program, Worker worker, int first, int end) {
    worker.longest = 0;
    worker.last = System.nanoTime();
    for (int i = first; i < end; i++) {
      program.step(worker, i);
      worker.lap();
    }
  }
}
