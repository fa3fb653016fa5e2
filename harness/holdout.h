// Names whoever held a stop up, and the lines on which it did so.
#pragma once

#include <stwlab/records.h>

#include <functional>

#include "harness/symbolizer.h"
#include "runtime/observe/stop_log.h"

namespace stw::harness {

using BacktraceOf = std::function<Backtrace(const rt::StackSnapshot&)>;

// Gives a holdout that has its cause its spells, and as its own place the line with most of the
// time that this cause accounts for.
void add_places(Holdout& holdout, std::span<const rt::Evidence> evidence,
                const BacktraceOf& backtrace);

// `late` is null for a prompt stop. A P that never came gets its goroutine's name in `ps`.
std::optional<Holdout> find_holdout(const rt::Diagnosis* late, std::vector<ProcessorRecord>& ps);

}  // namespace stw::harness
