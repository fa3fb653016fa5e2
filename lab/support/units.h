// Numbers as people type and read them.
#pragma once

#include "lab/support/text.h"

namespace stw::lab {

// Something that the user typed, and where: an option's name, or a file and a line.
struct Word {
  std::string text;
  std::string where;

  [[noreturn]] void reject(std::string_view problem) const;
};

// Each throws BadInput.
std::int64_t parse_integer(const Word& word);
double parse_real(const Word& word);
bool parse_bool(const Word& word);
std::int64_t parse_duration(const Word& word);
std::int64_t parse_size(const Word& word);

// Rounded for a table: 320ns, 2.5ms, 11ms.
std::string format_duration(double ns);
std::string format_size(double bytes);
std::string format_percent(double fraction);
// As it would be typed: 1s, 1.25ms.
std::string exact_duration(double ns);
std::string format_value(const Value& value);

// These choose the unit by the ending of `key`: _ns, _bytes or neither.
std::string format_measure(std::string_view key, double value);
std::string format_setting(std::string_view key, const Value& value);

std::optional<double> as_number(const Value& value);

}  // namespace stw::lab
