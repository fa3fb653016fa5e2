// Runs stwlab, Go and stock Boehm in turn on the same work. Start it with bench/yardstick/run.
#include <CLI/CLI.hpp>

#include <algorithm>
#include <random>
#include <regex>
#include <set>

#include "bench/yardstick/verdict.h"
#include "lab/analysis/statistics.h"
#include "lab/measure/machine.h"
#include "lab/support/process.h"
#include "lab/support/units.h"

namespace stw::bench {
namespace {

struct Page {
  std::string file;
  std::string title;
  std::vector<Section> sections;
};

void keep_matching(std::vector<Section>& sections, const std::regex& filter) {
  for (Section& section : sections) {
    std::erase_if(section.rows, [&](const Row& row) { return !regex_search(row.name, filter); });
  }
  std::erase_if(sections, [](const Section& section) { return section.rows.empty(); });
}

// One round runs every command once: row after row, and the sides of a row in random order.
void run_round(const std::vector<Page>& pages, const GoBinaries& go, int round, Trials& trials) {
  std::mt19937 random(round);
  for (const Page& page : pages) {
    for (const Section& section : page.sections) {
      fmt::print(stderr, "round {}: {}\n", round, section.title);
      for (const Row& row : section.rows) {
        std::vector<Measure> sides = row.peers;
        sides.push_back(row.ours);
        std::shuffle(sides.begin(), sides.end(), random);
        for (const Measure& side : sides) {
          std::vector<Trial>& done = trials[side.command];
          if (std::ssize(done) == round) continue;
          const Trial& trial = done.emplace_back(run_trial(side.command, go, round));
          if (trial.error.empty()) continue;
          fmt::print(stderr, "{}: {} {}\n", row.name, name_of(side.command.program), trial.error);
        }
      }
    }
  }
}

std::string preamble(const Page& page, const Trials& trials, int rounds) {
  std::set<std::string> versions;
  for (const auto& [command, runs] : trials) versions.insert(runs.front().runtime);
  versions.erase("");
  const lab::Values machine = lab::describe_machine();
  const auto fact = [&](const char* key) { return lab::format_value(machine.at(key)); };
  const auto confidence = lab::median_interval(std::vector<lab::Estimate>(rounds)).confidence;
  return fmt::format(
      "# {}\n\n"
      "Written by `bench/yardstick/run --write results` on {}. These figures come from **{} CPUs** "
      "({}{}, {}), with {} and {}.\n\n"
      "Each of {} rounds runs the sides of a row back to back, in random order and in fresh "
      "processes. A figure is the median over the rounds. A ratio is stwlab's figure over the "
      "peer's in the same round: the median, and an interval that holds the true median with {} "
      "confidence. Where both versions of Go ran, the peer is the better one. "
      "[The yardstick](../docs/yardstick.md) explains the differences.\n",
      page.title, fact("date").substr(0, 10), fact("usable_cpus"), fact("cpu"),
      lab::value_of<bool>(machine, "virtual") ? ", virtual" : "", fact("kernel"), fact("compiler"),
      lab::join({versions.begin(), versions.end()}), rounds, lab::format_percent(confidence));
}

// Returns whether every row got its figures.
bool present(const Page& page, const Trials& trials, int rounds, const lab::fs::path& directory) {
  bool complete = true;
  std::string markdown;
  for (const Section& section : page.sections) {
    std::vector<Verdict> verdicts;
    for (const Row& row : section.rows)
      complete &= !verdicts.emplace_back(judge(row, trials)).failed;
    const lab::Table table = tabulate(verdicts);
    fmt::print("\n{}\n{}", section.title, table.text());
    markdown += fmt::format("\n## {}\n\n{}\n\n{}", section.title, section.method, table.markdown());
  }
  if (!directory.empty()) {
    lab::write_file(directory / page.file, preamble(page, trials, rounds) + markdown);
  }
  return complete;
}

int run(int argc, char** argv) {
  GoBinaries go;
  std::string filter;
  int rounds = lab::kRunsForInterval;
  lab::fs::path directory;
  CLI::App app("Compares stwlab with Go and stock Boehm", "bench/yardstick/run");
  auto* rows = app.add_option("rows", filter, "Only the rows whose names match this expression");
  app.add_option("--rounds", rounds, "Runs of each side")->check(CLI::Range(1, 1000));
  app.add_option("--write", directory, "Write the whole tables to this folder")
      ->check(CLI::ExistingDirectory)
      ->excludes(rows);
  app.add_option("--gopeer-1.26", go.go126)->required()->group("");
  app.add_option("--gopeer-1.13", go.go113)->required()->group("");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  std::vector<Page> pages{{"go-ratios.md", "stwlab against Go", ratio_sections()},
                          {"go-fidelity.md", "Fidelity to Go", fidelity_sections()}};
  for (Page& page : pages) keep_matching(page.sections, std::regex(filter));
  std::erase_if(pages, [](const Page& page) { return page.sections.empty(); });
  if (pages.empty()) {
    throw lab::BadInput("no row matches " + lab::in_quotes(filter) +
                        "; names begin with ttsp/, pause/, op/, gc/, growth/ or fidelity/");
  }

  Trials trials;
  for (int round = 1; round <= rounds; ++round) run_round(pages, go, round, trials);
  bool complete = true;
  for (const Page& page : pages) complete &= present(page, trials, rounds, directory);
  return complete ? 0 : 1;
}

}  // namespace
}  // namespace stw::bench

int main(int argc, char** argv) try {
  return stw::bench::run(argc, argv);
} catch (const std::exception& error) {
  fmt::print(stderr, "yardstick: {}\n", error.what());
  return 2;
}
