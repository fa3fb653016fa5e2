// Names whoever held a stop up, and the lines on which it did so.
#pragma once

#include <stwlab/records.h>

#include "runtime/observe/stop_log.h"

namespace stw::harness {

// `late` is null for a prompt stop. A P that never came gets its goroutine's name in `ps`.
std::optional<Holdout> find_holdout(const rt::Diagnosis* late, std::vector<ProcessorRecord>& ps);

}  // namespace stw::harness
