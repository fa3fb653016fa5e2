#include "lab/support/units.h"

#include <charconv>
#include <cmath>
#include <span>

namespace stw::lab {
namespace {

struct Unit {
  const char* name;
  double factor;
};

// The units that we print come first, in rising order. The rest are only parsed.
constexpr std::array<Unit, 9> kTimeUnits{{{"ns", 1},
                                          {"us", 1e3},
                                          {"ms", 1e6},
                                          {"s", 1e9},
                                          {"m", 60e9},
                                          {"min", 60e9},
                                          {"h", 3600e9},
                                          {"\u00B5s", 1e3},
                                          {"\u03BCs", 1e3}}};
constexpr std::array<Unit, 10> kSizeUnits{{{"B", 1},
                                           {"KiB", 0x1p10},
                                           {"MiB", 0x1p20},
                                           {"GiB", 0x1p30},
                                           {"TiB", 0x1p40},
                                           {"kB", 1e3},
                                           {"MB", 1e6},
                                           {"GB", 1e9},
                                           {"TB", 1e12},
                                           {"KB", 1e3}}};
constexpr std::size_t kPrintedUnits = 4;

// Parses the start of the word, and returns the rest.
template <class T>
std::string_view parse_prefix(const Word& word, T& number, std::string_view expected) {
  std::string_view text = trim(word.text);
  if (text.size() > 1 && text[0] == '0' && std::isdigit(static_cast<unsigned char>(text[1]))) {
    word.reject("has a leading zero (a comma separates values: write 1000, not 1,000)");
  }
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc::result_out_of_range) word.reject("is out of range");
  if (error != std::errc() || !std::isfinite(static_cast<double>(number))) word.reject(expected);
  return trim({end, text.end()});
}

template <class T>
T parse_whole_word(const Word& word, std::string_view expected) {
  T number{};
  if (!parse_prefix(word, number, expected).empty()) word.reject(expected);
  return number;
}

std::int64_t parse_quantity(const Word& word, std::span<const Unit> units, std::size_t listed) {
  const std::string choices = join(names_in(units.first(listed)));
  double number = 0;
  const std::string_view name =
      parse_prefix(word, number, "is not a number followed by one of " + choices);
  if (name.empty()) word.reject("needs a unit; the choices are " + choices);
  for (const Unit& unit : units) {
    if (name != unit.name) continue;
    if (std::abs(number * unit.factor) >= 0x1p62) word.reject("is out of range");
    return std::llround(number * unit.factor);
  }
  word.reject(fmt::format("has the unknown unit {}; the choices are {}", in_quotes(name), choices));
}

// The largest unit of which `value`, times `slack`, is one or more.
const Unit& unit_for(double value, std::span<const Unit> units, double slack) {
  std::size_t index = 0;
  while (index + 1 < kPrintedUnits && std::abs(value) * slack >= units[index + 1].factor) ++index;
  return units[index];
}

std::string rounded(double value, std::span<const Unit> units) {
  const Unit& unit = unit_for(value, units, 1.0005);
  const double scaled = value / unit.factor;
  if (std::abs(scaled) >= 1e9) return fmt::format("{:.3g}{}", scaled, unit.name);
  const int decimals = unit.factor > 1 && std::abs(scaled) < 9.95 ? 1 : 0;
  return fmt::format("{:.{}f}{}", scaled, decimals, unit.name);
}

std::string exact(double value, std::span<const Unit> units) {
  const Unit& unit = unit_for(value, units, 1);
  return fmt::format("{:.10g}{}", value / unit.factor, unit.name);
}

}  // namespace

void Word::reject(std::string_view problem) const {
  throw BadInput(
      fmt::format("{}{}{} {}", where, where.empty() ? "" : ": ", in_quotes(text), problem));
}

std::int64_t parse_integer(const Word& word) {
  return parse_whole_word<std::int64_t>(word, "is not a whole number");
}

double parse_real(const Word& word) { return parse_whole_word<double>(word, "is not a number"); }

bool parse_bool(const Word& word) {
  const std::string_view text = trim(word.text);
  if (text == "true" || text == "1") return true;
  if (text == "false" || text == "0") return false;
  word.reject("is neither true nor false");
}

std::int64_t parse_duration(const Word& word) { return parse_quantity(word, kTimeUnits, 7); }
std::int64_t parse_size(const Word& word) { return parse_quantity(word, kSizeUnits, 9); }

std::string format_duration(double ns) { return rounded(ns, kTimeUnits); }
std::string format_size(double bytes) { return rounded(bytes, kSizeUnits); }
std::string exact_duration(double ns) { return exact(ns, kTimeUnits); }

std::string format_percent(double fraction) {
  const double percent = 100 * fraction;
  return std::abs(percent) < 9.95 ? fmt::format("{:.2g}%", percent)
                                  : fmt::format("{:.0f}%", percent);
}

std::string format_value(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string format_measure(std::string_view key, double value) {
  if (!std::isfinite(value)) return "-";
  if (key.ends_with("_ns")) return format_duration(value);
  if (key.ends_with("_bytes")) return format_size(value);
  return std::abs(value) >= 1000 && std::abs(value) < 1e15 ? fmt::format("{:.0f}", value)
                                                           : fmt::format("{:.4g}", value);
}

std::string format_setting(std::string_view key, const Value& value) {
  const std::optional<double> number = as_number(value);
  if (number && key.ends_with("_ns")) return exact_duration(*number);
  if (number && key.ends_with("_bytes")) return exact(*number, kSizeUnits);
  return format_value(value);
}

std::optional<double> as_number(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

}  // namespace stw::lab
