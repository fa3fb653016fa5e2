// What the page says in words. All of it is plain text.
#pragma once

#include "lab/report/figures.h"

namespace stw::lab {

// What the results show, a sentence or two each. None claims a difference that the intervals do not
// support.
Strings findings(const Figures& figures);

struct Term {
  std::string name;
  std::string meaning;
};

// For a reader who is new to the field: the ideas that the figures rest on, and then the policies
// and collectors that they show.
Strings introduction();
std::vector<Term> mechanisms_shown(const Dataset& dataset);
// Why a stop was late, as a sentence.
std::string explain(Cause cause);

}  // namespace stw::lab
