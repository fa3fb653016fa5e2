import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Follows the file to which -Xlog:safepoint writes. The property `safepoints` names it. */
final class SafepointLog {
  record Safepoint(String line) {
    /** The nanoseconds after a label such as "Total". */
    long time(String label) {
      int found = line.indexOf(label + ": ");
      if (found < 0) throw new IllegalStateException("no " + label + " in: " + line);
      int start = found + label.length() + 2;
      return Long.parseLong(line, start, line.indexOf(' ', start), 10);
    }
  }

  private final BufferedReader reader;

  SafepointLog() throws IOException {
    String path = System.getProperty("safepoints");
    Peer.require(path != null, "-Dsafepoints=FILE is missing");
    reader = Files.newBufferedReader(Path.of(path));
  }

  /** Those that have been logged since the last call. */
  List<Safepoint> readNew() throws IOException {
    List<Safepoint> safepoints = new ArrayList<>();
    for (String line = reader.readLine(); line != null; line = reader.readLine()) {
      if (line.startsWith("Safepoint ")) safepoints.add(new Safepoint(line));
    }
    return safepoints;
  }
}
