#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <csignal>

#include "lab/commands/commands.h"
#include "lab/program/programs.h"
#include "lab/program/wrapper.h"
#include "lab/support/process.h"

namespace stw::lab {
namespace {

constexpr const char* kWatchUsage =
    "watch needs a program after --, as in: stwlab watch -- guile script.scm";

struct Arguments {
  Strings files;  // or whatever else the command takes without an option
  std::map<std::string, Strings> options;
  Strings assignments;
  Outputs outputs;
  ReportOptions report;
  std::string file;
  std::string new_file;
  std::string directory;
  std::string shard = "1/1";
  Strings program;  // what follows --
  std::string build;
  Strings procs;
  std::int64_t runs = 1;
  std::optional<std::string> fail_above;
};

CLI::Option* add_path(CLI::App& command, const char* name, std::string& path, const char* type,
                      const char* help) {
  return command.add_option(name, path, help)->type_name(type)->check([](const std::string& text) {
    return std::string(text.empty() ? "the path is empty" : "");
  });
}

void add_outputs(CLI::App& command, Outputs& outputs) {
  add_path(command, "--json", outputs.json, "FILE|-", "Write the result file");
  add_path(command, "--csv", outputs.csv, "FILE|-", "Write a row for each real stop, for sums");
  add_path(command, "--requests-csv", outputs.requests_csv, "FILE|-",
           "Write a row for each forced request, for percentiles");
  add_path(command, "--runs-csv", outputs.runs_csv, "FILE|-",
           "Write a row for each run, with its times and metrics");
  add_path(command, "--log", outputs.log, "FILE|-", "Write a line for each stop, as gctrace does");
  add_path(command, "--trace", outputs.trace, "FILE|-", "Write a trace that Perfetto opens");
  add_path(command, "--hgrm", outputs.hgrm, "DIR", "Write HdrHistogram percentile files");
  command.add_flag("--scene", outputs.scene, "Draw each cell's longest stop, with a bar per P");
  command.add_flag("--markdown", outputs.markdown, "Print only the tables, in Markdown");
}

void add_report_options(CLI::App& command, ReportOptions& options) {
  const auto add = [&](const char* name, std::string& value, const char* type, const char* help) {
    command.add_option(name, value, help)->type_name(type)->check([](const std::string& text) {
      return std::string(text.empty() ? "the value is empty" : "");
    });
  };
  add("--x", options.x, "NAME", "Add a figure against this: a setting, a parameter or a quantity");
  add("--y", options.y, "NAME",
      "Add a figure of this: ttsp, pause, wall, cpu, memory, slowdown, a metric...");
  add("--series", options.series, "NAME",
      "Draw a line for each value of this, such as gc; default: whatever was varied");
  add("--width", options.width, "LENGTH", "Lay out every figure for this width, such as 3.3in");
}

void add_experiment_options(CLI::App& command, Arguments& arguments) {
  constexpr std::array kTypeNames{"LIST", "N", "NUMBER", "DURATION", "SIZE", "", "FLAGS"};
  command.add_option("--set", arguments.assignments, "Values for a parameter of the workloads")
      ->type_name("KEY=LIST")
      ->allow_extra_args(false);
  for (const Option& option : options()) {
    Strings& given = arguments.options[option.name];
    if (option.kind == Kind::kSwitch) {
      command.add_flag_callback("--" + option.name, [&] { given = {"true"}; }, option.help);
      continue;
    }
    std::string help = option.help;
    if (as_number(option.fallback) > 0) {
      help += "; default: " + format_setting(option.unit_key(), option.fallback);
    }
    command.add_option("--" + option.name, given, help)
        ->type_name(kTypeNames.at(static_cast<std::size_t>(option.kind)))
        ->allow_extra_args(false);
  }
}

Experiment experiment_from(const Arguments& arguments) {
  Experiment experiment;
  for (const std::string& workload : arguments.files)
    experiment.workloads.push_back({workload, ""});
  for (const std::string& text : arguments.assignments) add_assignment(experiment, {text, "--set"});
  for (const auto& [name, texts] : arguments.options) {
    if (texts.empty()) continue;
    const Option& option = option_named(name);
    add_option(experiment, option,
               {join(texts, option.kind == Kind::kFlags ? " " : ","), "--" + name});
  }
  if (!arguments.build.empty()) experiment.build_command = {arguments.build, "--build"};
  add_trailing_words(experiment, arguments.program);
  if (experiment.workloads.empty() && !experiment.executable && !experiment.build_command) {
    throw BadInput("WORKLOAD is required; see --help");
  }
  return experiment;
}

void add_commands(CLI::App& app, Arguments& args, int& status) {
  const auto add = [&](const char* name, const char* help, auto action) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&status, action] { status = action(); });
  };

  CLI::App& run = add("run", "Measure workloads or programs under each policy",
                      [&] { return run_command(experiment_from(args), args.outputs); });
  run.add_option("WORKLOAD", args.files,
                 "A built-in name, a workload's .cc file, or a C or C++ file with its own main");
  run.add_option("--build", args.build,
                 "Build a copy of this folder with checks, and measure the program after --")
      ->type_name("COMMAND")
      ->check([](const std::string& text) {
        return std::string(text.empty() ? "the command is empty" : "");
      });
  add_experiment_options(run, args);
  add_outputs(run, args.outputs);
  run.footer(
      "Most options take a comma-separated list, and every combination is one cell.\n"
      "A program's arguments go after --, as in: stwlab run kmeans.c -- -p 100000");

  CLI::App& watch =
      add("watch", "Record the collections of a program that uses Boehm, as it is", [&] {
        if (args.program.empty() || !args.files.empty()) throw BadInput(kWatchUsage);
        return watch_command(args.program, args.runs, args.outputs);
      });
  watch.add_option("PROGRAM", args.files, "After --, the program and its arguments");
  watch.positionals_at_end();
  watch.add_option("--runs", args.runs, "Run it this many times; default: 1")
      ->type_name("N")
      ->check(CLI::Range(1, 100'000).description(""));
  add_outputs(watch, args.outputs);

  CLI::App& list = add("list", "Show the workloads, policies and collectors",
                       [&] { return list_command(args.files); });
  list.add_option("WORKLOAD", args.files, "Show only these, which may be .cc files");

  CLI::App& sweep = add("sweep", "Run the experiment in a TOML file, or resume it",
                        [&] { return sweep_command(args.file, args.directory, args.shard); });
  add_path(sweep, "FILE", args.file, "", "The experiment, with the same keys as run")->required();
  add_path(sweep, "--out", args.directory, "DIR", "Where results.json goes")->required();
  sweep.add_option("--shard", args.shard, "Run only part I of N, from 1")->type_name("I/N");

  CLI::App& show = add("show", "Print the table of saved results, or convert them",
                       [&] { return show_command(args.files, args.outputs); });
  show.add_option("RESULTS", args.files, "Result files")->required();
  add_outputs(show, args.outputs);

  CLI::App& report = add("report", "Write an HTML page, and its figures as SVG and PDF",
                         [&] { return report_command(args.files, args.directory, args.report); });
  report.add_option("RESULTS", args.files, "Result files, which are merged")->required();
  add_path(report, "--out", args.directory, "DIR", "Where index.html goes")->required();
  add_report_options(report, args.report);
  // Scripts that give this still get their report. The empty group hides it from the help.
  report
      .add_option_function<std::string>(
          "--poll-cost",
          [](const std::string&) {
            put(stderr,
                "stwlab: --poll-cost is ignored; for a figure of cost, measure with --cost\n");
          })
      ->group("");

  CLI::App& compare = add("compare", "Test two result files for a change", [&] {
    return compare_command(args.file, args.new_file, args.fail_above);
  });
  add_path(compare, "OLD", args.file, "", "The baseline")->required();
  add_path(compare, "NEW", args.new_file, "", "The results to judge")->required();
  compare
      .add_option_function<std::string>(
          "--fail-above", [&](const std::string& text) { args.fail_above = text; },
          "Exit with 3 on a significant rise past this")
      ->type_name("PERCENT");

  CLI::App& predict = add("predict", "Project time-to-safepoint to a machine with more cores",
                          [&] { return predict_command(args.files, args.procs, args.outputs); });
  predict.add_option("RESULTS", args.files, "Result files with forced stops")->required();
  predict.add_option("--procs", args.procs, "The numbers of Ps to project to; default: 8,64,256")
      ->type_name("LIST")
      ->allow_extra_args(false);
  add_path(predict, "--csv", args.outputs.csv, "FILE|-", "Write a row for each cell and size");
  predict.add_flag("--markdown", args.outputs.markdown, "Print the table in Markdown");

  CLI::App& check = add("check", "Run the conformance tests on a policy or a collector",
                        [&] { return check_command(args.files); });
  check.add_option("SUBJECT", args.files, "A built-in name, or the path of a .cc file")->required();

  add("doctor", "Check whether this machine is fit to measure on", doctor_command);

  // These two are here for the help. dispatch() hands their arguments to the compiler unparsed.
  app.add_subcommand("cc", "Run the C compiler with checks; first may come --instrumentation=NAME");
  app.add_subcommand("c++", "The same for C++");
}

// CLI11's own message lists no choices.
void reject_unknown_arguments(const CLI::App& app) {
  const bool has_command = !app.get_subcommands().empty();
  const CLI::App& command = has_command ? *app.get_subcommands().front() : app;
  const Strings unknown = app.remaining(true);
  if (unknown.empty()) return;
  Strings choices;
  for (const CLI::App* known : command.get_subcommands({})) choices.push_back(known->get_name());
  for (const CLI::Option* known : command.get_options()) {
    if (known->nonpositional() && !known->get_group().empty()) choices.push_back(known->get_name());
  }
  reject_unknown("", has_command ? "option" : "command", unknown.front(), choices);
}

// Takes what follows `run ... --` or `watch ... --` away from CLI11, which would split an argument
// such as [a,b]. Returns how many arguments are left.
int take_program(int argc, char** argv, Strings& program) {
  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string_view("--"));
  if (dashes == end || !contains({"run", "watch"}, argv[1])) return argc;
  program.assign(dashes + 1, end);
  return static_cast<int>(dashes - argv);
}

int dispatch(int argc, char** argv) {
  if (argc > 1 && contains({"cc", "c++"}, argv[1])) {
    become_compiler(argv[1] == std::string_view("cc") ? Language::kC : Language::kCxx,
                    {argv + 2, argv + argc});
  }
  CLI::App app("Measures how long it takes to stop the world, and what holds it up.", "stwlab");
  app.set_version_flag("--version", "stwlab " STWLAB_VERSION);
  app.require_subcommand(0, 1);
  Arguments arguments;
  int status = kMeasured;
  add_commands(app, arguments, status);
  try {
    app.parse(take_program(argc, argv, arguments.program), argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    reject_unknown_arguments(app);
    throw BadInput(printable(error.what()) + "; see --help");
  }
  if (app.get_subcommands().empty()) {
    put(stderr, app.help());
    return kBadInput;
  }
  if (std::fflush(stdout) == 0 && !std::ferror(stdout)) return status;
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

}  // namespace
}  // namespace stw::lab

int main(int argc, char** argv) {
  using namespace stw::lab;
  // Whoever started us may ignore SIGCHLD, which would hide how our children ended.
  std::signal(SIGCHLD, SIG_DFL);
  // A file-size limit is then a failed write like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return dispatch(argc, argv);
  } catch (const Interrupted& interrupted) {
    std::fflush(stdout);
    std::signal(interrupted.signal, SIG_DFL);
    std::raise(interrupted.signal);
    return kFault;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    put(stderr, fmt::format("stwlab: {}\n", error.what()));
    return dynamic_cast<const BadInput*>(&error) ? kBadInput : kFault;
  }
}
