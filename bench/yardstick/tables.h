// The yardstick's tables.
#pragma once

#include "bench/yardstick/verdict.h"
#include "lab/support/table.h"

namespace stw::bench {

// A line for each row: its ratio to the best peer, and its target.
lab::Table ratio_table(const std::vector<Verdict>& verdicts, const Trials& trials);

// A line for each subject, and a column for each side.
lab::Table table_of_every_side(const std::vector<Row>& rows, const Trials& trials);

// The README's table, of those headlines that are among the verdicts.
lab::Table headline_table(const std::vector<Headline>& lines, const std::vector<Verdict>& verdicts);

// Puts `text` in place of what lies between the lines <!-- yardstick --> and <!-- /yardstick -->.
// Returns nothing if `document` lacks them.
std::optional<std::string> splice(const std::string& document, const std::string& text);

}  // namespace stw::bench
