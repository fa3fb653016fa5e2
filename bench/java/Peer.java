import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * HotSpot's side of the yardstick. It prints one line of JSON, as ../yardstick/trial.h describes.
 *
 * <pre>
 * Peer stop --load NAME --requests N --slot-us N
 * Peer heap --program NAME --warm-up N --steps N
 * </pre>
 *
 * It needs the JVM's options that `bench/yardstick/run --list` shows.
 */
final class Peer {
  private final Map<String, String> options = new HashMap<>();
  private final List<String> figures = new ArrayList<>();

  public static void main(String[] arguments) throws IOException, InterruptedException {
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, error) -> {
          error.printStackTrace();
          Runtime.getRuntime().halt(1);
        });
    Peer peer = new Peer();
    for (int i = 1; i + 1 < arguments.length; i += 2) {
      peer.options.put(arguments[i], arguments[i + 1]);
    }
    switch (arguments.length == 0 ? "" : arguments[0]) {
      case "stop" -> Stops.measure(peer);
      case "heap" -> Program.measure(peer);
      default -> throw new IllegalArgumentException("usage: Peer stop|heap OPTION...");
    }
    peer.report("runtime", "\"HotSpot " + System.getProperty("java.version").split("-")[0] + "\"");
    System.out.println("{" + String.join(", ", peer.figures) + "}");
    // An orderly exit takes safepoints, for which a load that still runs could keep it waiting.
    Runtime.getRuntime().halt(0);
  }

  String text(String option) {
    require(options.containsKey(option), option + " is missing");
    return options.get(option);
  }

  int number(String option) {
    return Integer.parseInt(text(option));
  }

  /** A number and a list of numbers both print as JSON. */
  void report(String key, Object value) {
    figures.add("\"" + key + "\": " + value);
  }

  static void require(boolean holds, String otherwise) {
    if (!holds) throw new IllegalStateException(otherwise);
  }

  static long peakResidentBytes() throws IOException {
    for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
      if (line.startsWith("VmHWM:")) return Long.parseLong(line.split("\\s+")[1]) << 10;
    }
    throw new IOException("no VmHWM in /proc/self/status");
  }
}
