// What to do about a loop that holds stops up.
#pragma once

#include "lab/analysis/dataset.h"

namespace stw::lab {

// The policies that would have stopped the loop promptly, in the order of the tables.
struct Cures {
  Strings measured;  // these very results show it
  Strings expected;  // not measured on this loop, but their reach covers code of its kind
};

// `rows` are those in which the loop held stops up, and `all_rows` every row of the results.
Cures cures_for(const Loop& loop, const std::vector<Row>& rows, const std::vector<Row>& all_rows);

std::string advice_for(const Loop& loop, const Cures& cures, bool is_program);

}  // namespace stw::lab
