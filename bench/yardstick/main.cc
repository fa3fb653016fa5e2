// Runs stwlab and its peers in turn on the same work. Start it with bench/yardstick/run.
#include <CLI/CLI.hpp>

#include <algorithm>
#include <random>
#include <regex>
#include <set>
#include <thread>

#include "bench/yardstick/contestants.h"
#include "bench/yardstick/tables.h"
#include "lab/analysis/statistics.h"
#include "lab/measure/machine.h"
#include "lab/support/units.h"

namespace stw::bench {
namespace {

struct Options {
  Peers peers;
  std::string filter;
  int rounds = lab::kRunsForInterval;
  bool list = false;
  lab::fs::path directory;
  lab::fs::path readme;
};

std::vector<Page> matching_pages(const std::string& filter) try {
  const std::regex pattern(filter);
  std::vector<Page> pages = all_pages();
  for (Page& page : pages) {
    for (Section& section : page.sections) {
      std::erase_if(section.rows, [&](const Row& row) { return !regex_search(row.name, pattern); });
    }
    std::erase_if(page.sections, [](const Section& section) { return section.rows.empty(); });
  }
  std::erase_if(pages, [](const Page& page) { return page.sections.empty(); });
  if (!pages.empty()) return pages;
  throw lab::BadInput("no row matches " + lab::in_quotes(filter) + "; --list shows them all");
} catch (const std::regex_error&) {
  throw lab::BadInput(lab::in_quotes(filter) + " is no regular expression");
}

std::vector<Row> rows_of(const std::vector<Page>& pages) {
  std::vector<Row> rows;
  for (const Page& page : pages) {
    for (const Section& section : page.sections) {
      rows.insert(rows.end(), section.rows.begin(), section.rows.end());
    }
  }
  return rows;
}

// None if there is no peer to compare with.
Sides sides_to_run(const Row& row, const Peers& peers) {
  const auto is_missing = [&](const Side& side) { return !peers.have(side.program); };
  if (std::ranges::all_of(row.peers, is_missing)) return {};
  Sides sides = sides_of(row);
  std::erase_if(sides, is_missing);
  return sides;
}

void list(const std::vector<Row>& rows, const Peers& peers) {
  for (const Row& row : rows) {
    fmt::print("{}\n", row.name);
    for (const Side& side : sides_to_run(row, peers)) {
      fmt::print("    {}\n", lab::shell_words(command_line(side, peers)));
    }
  }
}

// One round runs every process once: row after row, and the sides of a row in random order.
void run_round(const std::vector<Row>& rows, const Peers& peers, int round, Trials& trials) {
  std::mt19937 random(round);
  for (const Row& row : rows) {
    Sides sides = sides_to_run(row, peers);
    std::shuffle(sides.begin(), sides.end(), random);
    for (const Side& side : sides) {
      std::vector<Trial>& done = trials[side];
      if (std::ssize(done) == round) continue;
      const Trial& trial = done.emplace_back(run_trial(side, peers, round));
      if (trial.error.empty()) continue;
      fmt::print(stderr, "{}: {} {}\n", row.name, name_of(side), trial.error);
    }
  }
}

Trials measure(const std::vector<Row>& rows, const Options& options) {
  using Clock = std::chrono::steady_clock;
  // The peers have just been compiled, and after such a burst a hypervisor may withhold the CPUs
  // for a second or two. That would always fall on the first row.
  std::this_thread::sleep_for(std::chrono::seconds(3));
  Trials trials;
  for (int round = 1; round <= options.rounds; ++round) {
    const auto start = Clock::now();
    run_round(rows, options.peers, round, trials);
    const std::chrono::duration<double> took = Clock::now() - start;
    fmt::print(stderr, "round {} of {} took {:.0f} s\n", round, options.rounds, took.count());
  }
  return trials;
}

std::vector<Verdict> judge_all(const std::vector<Row>& rows, const Trials& trials) {
  std::vector<Verdict> verdicts;
  verdicts.reserve(rows.size());
  for (const Row& row : rows) verdicts.push_back(judge(row, trials));
  return verdicts;
}

std::string preamble(const Trials& trials, int rounds) {
  std::set<std::string> versions;
  for (const auto& [side, runs] : trials) versions.insert(runs.front().runtime);
  versions.erase("");
  const lab::Values machine = lab::describe_machine();
  const auto fact = [&](const char* key) { return lab::format_value(machine.at(key)); };
  const auto confidence = lab::median_interval(std::vector<lab::Estimate>(rounds)).confidence;
  return fmt::format(
      "Written by `bench/yardstick/run --write results` on {}. These figures come from **{} CPUs** "
      "({}{}, {}), with {}, {}.\n\n"
      "Each of {} rounds runs the sides of a row back to back, in random order and in fresh "
      "processes. A figure is the median over the rounds, and lower is better. The peer is the "
      "best of those that ran, or the one that ends the row's name. A ratio is stwlab's figure "
      "over the peer's in the same round: the median, and an interval that holds the true median "
      "with {} confidence. A target is `met` only if the whole interval meets it, and `unclear` if "
      "the interval spans it. [The yardstick](../docs/yardstick.md) gives the method and explains "
      "the misses.\n",
      fact("date").substr(0, 10), fact("usable_cpus"), fact("cpu"),
      lab::value_of<bool>(machine, "virtual") ? ", virtual" : "", fact("kernel"), fact("compiler"),
      lab::join({versions.begin(), versions.end()}), rounds, lab::format_percent(confidence));
}

void present(const Page& page, const Trials& trials, const Options& options) {
  std::string markdown;
  for (const Section& section : page.sections) {
    markdown += fmt::format("\n## {}\n\n{}\n", section.title, section.method);
    fmt::print("\n{}\n", section.title);
    for (const lab::Table& table : {ratio_table(judge_all(section.rows, trials), trials),
                                    table_of_every_side(section.rows, trials)}) {
      if (table.empty()) continue;
      markdown += "\n" + table.markdown();
      fmt::print("\n{}", table.text());
    }
  }
  if (options.directory.empty()) return;
  lab::write_file(
      options.directory / page.file,
      fmt::format("# {}\n\n{}{}", page.title, preamble(trials, options.rounds), markdown));
}

std::string readme_with(const lab::fs::path& path, const std::string& table) {
  if (auto text = splice(lab::read_file(path).value_or(""), table)) return *text;
  throw lab::BadInput(lab::in_quotes(path.string()) +
                      " needs the lines <!-- yardstick --> and <!-- /yardstick --> for the table");
}

int run(const Options& options) {
  const std::vector<Page> pages = matching_pages(options.filter);
  const std::vector<Row> rows = rows_of(pages);
  if (options.list) {
    list(rows, options.peers);
    return 0;
  }
  if (!options.readme.empty()) readme_with(options.readme, "");  // to fail before measuring

  const Trials trials = measure(rows, options);
  for (const Page& page : pages) present(page, trials, options);
  const std::vector<Verdict> verdicts = judge_all(rows, trials);
  if (!options.readme.empty()) {
    const lab::Table table = headline_table(headlines(), verdicts);
    lab::write_file(options.readme, readme_with(options.readme, table.markdown()));
  }
  return std::ranges::count(verdicts, Finding::kFailed, &Verdict::finding) == 0 ? 0 : 1;
}

}  // namespace
}  // namespace stw::bench

int main(int argc, char** argv) try {
  stw::bench::Options options;
  CLI::App app("Compares stwlab with Go, HotSpot, OCaml and Boehm", "bench/yardstick/run");
  auto* rows = app.add_option("rows", options.filter, "Only the rows that this expression matches");
  app.add_option("--rounds", options.rounds, "Runs of each side")->check(CLI::Range(1, 1000));
  app.add_flag("--list", options.list, "Only print each row's commands");
  app.add_flag("--install")->description("Install the missing peers under build/, and skip none");
  auto* write =
      app.add_option("--write", options.directory, "Write the whole tables to this folder")
          ->check(CLI::ExistingDirectory)
          ->excludes(rows);
  app.add_option("--readme", options.readme, "Also replace the short table in this file")
      ->check(CLI::ExistingFile)
      ->needs(write);
  app.add_option("--gopeer-1.26", options.peers.go126)->group("");
  app.add_option("--gopeer-1.13", options.peers.go113)->group("");
  app.add_option("--java", options.peers.java)->group("");
  app.add_option("--java-classes", options.peers.java_classes)->group("");
  app.add_option("--ocaml-peer", options.peers.ocaml)->group("");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return stw::bench::run(options);
} catch (const std::exception& error) {
  fmt::print(stderr, "yardstick: {}\n", error.what());
  return 2;
}
