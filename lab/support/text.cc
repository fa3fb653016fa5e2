#include "lab/support/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace stw::lab {
namespace {

bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

}  // namespace

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

Strings split(std::string_view text, char separator) {
  Strings parts(1);
  for (const char c : text) c == separator ? void(parts.emplace_back()) : parts.back().push_back(c);
  return parts;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

bool contains(const Strings& list, std::string_view wanted) {
  return std::find(list.begin(), list.end(), wanted) != list.end();
}

void add_once(Strings& list, const std::string& item) {
  if (!contains(list, item)) list.push_back(item);
}

std::string printable(std::string_view text) {
  std::string line(text);
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return c < 0x20 || c == 0x7F; }, ' ');
  return line;
}

std::size_t display_width(std::string_view text) {
  return std::count_if(text.begin(), text.end(), starts_character);
}

std::string shorten(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  std::size_t end = 0;
  for (std::size_t seen = 0; (seen += starts_character(text[end])) < width;) ++end;
  return std::string(text.substr(0, end)) + "…";
}

std::string in_quotes(std::string_view text) { return "'" + printable(shorten(text, 200)) + "'"; }

std::string shell_words(const Strings& words) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("+,-./:=@_%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  Strings typed;
  for (const std::string& word : words) {
    const bool needs_quotes = word.empty() || !std::all_of(word.begin(), word.end(), is_plain);
    typed.push_back(needs_quotes ? "'" + replace_all(word, "'", "'\\''") + "'" : word);
  }
  return join(typed, " ");
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void reject_unknown(std::string_view where, std::string_view kind, std::string_view name,
                    const Strings& choices) {
  throw BadInput(
      fmt::format("{}{}unknown {} {}; {}", where, where.empty() ? "" : ": ", kind, in_quotes(name),
                  choices.empty() ? "there are none" : "the choices are " + join(choices)));
}

}  // namespace stw::lab
