#pragma once

#include <stwlab/run.h>

#include "runtime/base/settings.h"

namespace stw::harness {

// For a valid `config`, with its defaults filled in.
rt::Settings runtime_settings(const Config& config);

}  // namespace stw::harness
