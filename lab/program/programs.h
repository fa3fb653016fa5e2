// What planning needs to know of programs, which have a main and threads of their own.
#pragma once

#include "lab/plan/choices.h"

namespace stw::lab {

// Every C file is a program. A C++ file is one if it defines main and makes no use of stwlab.
bool is_program_file(const fs::path& file);

// The instrumentation with which `stwlab cc` built this executable, or nothing if it did not.
std::optional<std::string> instrumentation_of(const fs::path& executable);

// Takes the words that follow `--` on the command line. They are the arguments of the programs that
// the experiment names. If it names none, the first word is an executable.
void add_trailing_words(Experiment& experiment, Strings words);

// The source of the experiment's `executable`. Throws BadInput unless it has checks or is to be
// built.
Source find_executable(const Experiment& experiment);
Module module_of_executable(const Source& source);
WorkloadInfo declaration_of_program(const Source& source);

// Throws BadInput for what only a program can take if there is none, and for what none can take.
void check_program_options(const Experiment& experiment, bool has_program);

// At least one list, and no repeats.
std::vector<Strings> argument_lists(const Experiment& experiment);

// Those of `runtimes` that the program can run under, with a program's defaults.
std::vector<RunRecord> runtimes_for_program(const Experiment& experiment, const Source& source,
                                            const Choices& choices,
                                            std::vector<RunRecord> runtimes);

// Adds to `request` what tells this program's runs from those with other arguments or another
// build.
void describe_program(RunRecord& request, const Source& source, const Strings& arguments);

}  // namespace stw::lab
