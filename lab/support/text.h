#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

#include "records/result_file.h"

namespace stw::lab {

using Strings = std::vector<std::string>;

std::string join(const Strings& parts, std::string_view separator = ", ");
Strings split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(const Strings& list, std::string_view wanted);
void add_once(Strings& list, const std::string& item);

// Users' text, fit for one line of a terminal: control characters become spaces.
std::string printable(std::string_view text);
// At most `width` characters, the last an ellipsis if any were cut.
std::string shorten(std::string_view text, std::size_t width);
std::size_t display_width(std::string_view text);
// Users' text inside a message.
std::string in_quotes(std::string_view text);
// As a shell would need them typed. A word that needs no quotes gets none.
std::string shell_words(const Strings& words);
// "1 run", "2 runs".
std::string count_of(std::size_t count, std::string_view noun);

// Throws "WHERE: unknown KIND 'NAME'; the choices are ...".
[[noreturn]] void reject_unknown(std::string_view where, std::string_view kind,
                                 std::string_view name, const Strings& choices);

template <class Items>
Strings names_in(const Items& items) {
  Strings names;
  for (const auto& item : items) names.emplace_back(item.name);
  return names;
}

}  // namespace stw::lab
