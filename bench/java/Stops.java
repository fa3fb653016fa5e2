import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Asks for safepoints while a load runs. Only the class Loads may be compiled, so that no compiler
 * thread takes a CPU from a safepoint once the load is warm.
 */
final class Stops {
  private static final long WARM_UP_MILLIS = 200;

  private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();
  private final SafepointLog log = new SafepointLog();
  private final Random random = new Random();
  private final List<Long> waits = new ArrayList<>();
  private final List<Long> pauses = new ArrayList<>();

  private Stops() throws IOException {}

  static void measure(Peer peer) throws IOException, InterruptedException {
    Stops stops = new Stops();
    Thread.ofPlatform().daemon().start(Loads.prepare(peer.text("--load")));
    Thread.sleep(WARM_UP_MILLIS);
    long slot = peer.number("--slot-us") * 1000L;
    stops.sample(5, slot);
    stops.sample(peer.number("--requests"), slot);
    peer.report("ttsp_ns", stops.waits);
    peer.report("pause_ns", stops.pauses);
  }

  /** The schedule is that of sampleWaits in ../go/stop.go. */
  private void sample(int requests, long slot) throws IOException {
    waits.clear();
    pauses.clear();
    long stopped = 0;
    for (int i = 0; i < requests; i++) {
      long due = i * slot + random.nextLong(slot);
      if (due >= stopped) {
        for (long before = Loads.heartbeat; Loads.heartbeat == before; ) continue;
        for (long end = System.nanoTime() + due - stopped; System.nanoTime() < end; ) continue;
        stopped = due + stop();
      }
      waits.add(stopped - due);
    }
  }

  /** Returns the time to safepoint. The pause leaves out the search, which is only a pretext. */
  private long stop() throws IOException {
    threads.findMonitorDeadlockedThreads();
    for (SafepointLog.Safepoint safepoint : log.readNew()) {
      if (!safepoint.line().contains("\"FindDeadlocks\"")) continue;
      long reaching = safepoint.time("Reaching safepoint");
      pauses.add(reaching + safepoint.time("Leaving safepoint"));
      return reaching;
    }
    throw new IOException("the safepoint is not in the log");
  }
}
