#pragma once

namespace stw::harness {

// From now on, a fatal signal prints its line and its stack on the standard error.
void report_crashes();

}  // namespace stw::harness
