#include "tests/lab/command.h"

#include <sys/wait.h>

#include <algorithm>

namespace stw::lab {

testing::AssertionResult mentions(const std::string& text, const std::string& wanted) {
  const bool found = text.find(wanted) != std::string::npos;
  return testing::AssertionResult(found) << "looked for \"" << wanted << "\" in:\n"
                                         << shorten(text, 4000);
}

RunRecord made_run(const std::vector<std::int64_t>& ttsp_ns, const std::string& preempt) {
  RunRecord run;
  run.workload = "load";
  run.preempt = preempt;
  run.gc = "boehm";
  run.procs = 2;
  run.settings = {{"deadline_ns", std::int64_t{1'000'000'000}}};
  for (const std::int64_t ns : ttsp_ns) {
    StopRecord& stop = run.stops.emplace_back();
    stop.at_ns = run.wall_ns;
    stop.timed_out = ns >= 1'000'000'000;
    stop.ttsp_ns = ns;
    stop.stopped_ns = 1000;
    stop.pause_ns = ns + 1000;
    run.wall_ns += 2 * stop.pause_ns;
  }
  return run;
}

CommandTest::CommandTest()
    : directory_(temporary_beside(fs::temp_directory_path() / "") += " test") {
  make_directory(directory_);
}

CommandTest::~CommandTest() { fs::remove_all(directory_); }

Answer CommandTest::shell(const std::string& script) const {
  const std::string prelude =
      "PATH=\"${1%/*}:$PATH\"; DATA=$2; export STWLAB_CACHE=\"$PWD/cache\"; exec 2>.stderr\n";
  const Exit exit = run_process(
      {.arguments = {"bash", "-c", prelude + script, "bash", STWLAB_COMMAND, STWLAB_TEST_DATA},
       .directory = directory_,
       .time_limit = std::chrono::seconds(170)});
  return {WIFEXITED(exit.status) ? WEXITSTATUS(exit.status) : -1, exit.output, read(".stderr")};
}

std::string CommandTest::succeed(const std::string& script) const {
  const Answer answer = shell(script);
  EXPECT_EQ(answer.status, 0) << script << "\n" << answer.out << answer.err;
  return answer.out;
}

void CommandTest::refuse(const std::string& script, const Strings& wanted) const {
  SCOPED_TRACE(script);
  const Answer answer = shell(script);
  EXPECT_EQ(answer.status, 2);
  EXPECT_EQ(std::count(answer.err.begin(), answer.err.end(), '\n'), 1) << answer.err;
  for (const std::string& part : wanted) EXPECT_TRUE(mentions(answer.err, part));
}

void CommandTest::write(const std::string& name, const std::string& text) const {
  write_file(directory_ / name, text);
}

std::string CommandTest::read(const std::string& name) const {
  return read_file(directory_ / name).value_or("");
}

void CommandTest::write_runs(const std::string& name, const std::vector<RunRecord>& runs,
                             const Values& context) const {
  OutputFile file(directory_ / name);
  ResultWriter writer(file.get(), context);
  for (const RunRecord& run : runs) writer.add(run);
  writer.finish();
  file.commit(false);
}

std::vector<RunRecord> CommandTest::read_runs(const std::string& name) const {
  std::vector<RunRecord> runs;
  read_results(open_input(directory_ / name).get(), name,
               {[&](RunRecord&& run) { runs.push_back(std::move(run)); }});
  return runs;
}

}  // namespace stw::lab
