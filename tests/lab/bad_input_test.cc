#include "tests/lab/command.h"

namespace stw::lab {
namespace {

using Usage = CommandTest;

TEST_F(Usage, AnUnknownNameGetsTheChoices) {
  refuse("stwlab frob", {"'frob'", "run, watch, list, sweep"});
  refuse("stwlab run spn", {"'spn'", "spin"});
  refuse("stwlab run spin --stopz 3", {"'--stopz'", "--stops"});
  refuse("stwlab run spin --preempt none,fast", {"'fast'", "prologue"});
  refuse("stwlab run spin --gc zgc", {"'zgc'", "boehm"});
  refuse("stwlab run spin chunks --set mss=1", {"'mss'", "goroutines, ms"});
  refuse("stwlab run spin --deadline 5", {"--deadline", "needs a unit", "ns, us, ms, s"});
  refuse("stwlab run spin --heap-limit 5megs", {"'megs'", "MiB"});
}

TEST_F(Usage, AValueOutOfRangeIsRefused) {
  refuse("stwlab run spin --procs 1", {"at least 2 Ps"});
  refuse("stwlab run spin --procs 99999", {"limit is 1024"});
  refuse("stwlab run spin --stops 10000001", {"limit is 10000000"});
  refuse("stwlab run spin --stops 1,000", {"not 1,000"});
  refuse("stwlab run spin --runs 0", {"least is 1"});
  refuse("stwlab run spin --runs 100000", {"100000 runs"});
  refuse("stwlab run spin --stops $(seq -s, 200) --procs $(seq -s, 2 200)", {"10000 cells"});
  refuse("stwlab run spin --set goroutines=0", {"goroutines", "least is 1"});
  refuse("stwlab run spin --set goroutines=1.5", {"whole number"});
  refuse("stwlab run spin --set goroutines", {"KEY=VALUE"});
}

TEST_F(Usage, OutputsAreCheckedBeforeAnythingRuns) {
  write("a.json", "precious");
  refuse("stwlab run spin --json a.json --csv no/such/folder.csv", {"no/such/folder.csv"});
  refuse("stwlab run spin --json a.json --csv ./a.json", {"two outputs"});
  refuse("stwlab run spin --json - --csv -", {"two outputs"});
  refuse("stwlab run spin --json a.json --gc zgc", {"zgc"});
  refuse("stwlab run spin --json .", {"directory"});
  EXPECT_EQ(read("a.json"), "precious");
  EXPECT_EQ(succeed("LC_ALL=C ls -A"), ".stderr\na.json\n");

  write_runs("b.json", {made_run({1})});
  refuse("stwlab show b.json --csv b.json", {"is an input"});
}

TEST_F(Usage, MistakesInASweepFileNameTheLine) {
  const auto refused = [&](const std::string& rest, const Strings& wanted) {
    write("s.toml", "workloads = [\"chunks\"]\n" + rest);
    refuse("stwlab sweep s.toml --out out", wanted);
  };
  refused("runs = = 1", {"s.toml:2:"});
  refused("\nrunz = 1", {"s.toml:3:", "'runz'", "runs"});
  refused("preempt = [\n\"none\",\n\"nine\"]", {"s.toml:4:", "'nine'", "adaptive"});
  refused("deadline = 200", {"s.toml:2:", "needs a unit"});
  refused("gc = []", {"s.toml:2:", "empty"});
  refused("[set]\nms = [[1]]", {"s.toml:3:", "expected"});
  refused("[set]\nms = 1\nruns = 3", {"s.toml:4:", "'runs'"});
  refused(replace_all(std::string(100'000, 'a'), "a", "a.") + "a = 1", {"s.toml:2:", "limit"});
  refused(std::string(2 << 20, '#'), {"limit of 1MiB"});
  refuse("stwlab sweep s.toml --out out --shard 0/2", {"from 1 to N"});
  EXPECT_FALSE(fs::exists(directory_ / "out"));
}

}  // namespace
}  // namespace stw::lab
