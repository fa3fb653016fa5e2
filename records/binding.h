// Stores JSON tokens straight into the records of schema.h, with no document in between.
#pragma once

#include <charconv>
#include <limits>
#include <stdexcept>

#include "records/schema.h"

namespace stw::lab::json {

enum class Token : std::uint8_t { kNull, kBool, kNumber, kString, kObject, kArray };

// What is wrong with a value. The reader adds where it is.
struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Binding;

// Where the next value goes. With no binding it is skipped.
struct Slot {
  void* target = nullptr;
  const Binding* binding = nullptr;
  std::string_view key = {};
  bool nullable = false;
};

// The operations on one type. `seen` has a bit for each field of a record.
struct Binding {
  // Takes a scalar, or the start of an object or array. Returns what receives the children.
  Slot (*take)(void* target, Token token, std::string_view text);
  Slot (*child)(void* target, std::string_view key, std::uint64_t& seen);
  void (*close)(void* target, std::uint64_t seen);
};

template <class T>
Slot slot_for(T& target);

inline void expect(bool holds, const char* what) {
  if (!holds) throw Mismatch(std::string("expected ") + what);
}

[[noreturn]] __attribute__((noinline)) inline void reject_repeated(std::string_view name) {
  throw Mismatch("\"" + std::string(name) + "\" is there twice");
}

template <class T>
bool parse_number(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

template <std::integral T>
void take_integer(T& value, Token token, std::string_view text) {
  expect(token == Token::kNumber, "a whole number");
  if (parse_number(text, value)) return;
  // Tools that keep every number as a double write 1000000 as 1e+06, or as 1000000.0.
  double real = 0;
  expect(parse_number(text, real) && real > -0x1p63 && real < 0x1p63, "a number within range");
  const auto whole = static_cast<std::int64_t>(real);
  expect(static_cast<double>(whole) == real, "a whole number");
  expect(std::in_range<T>(whole), "a number within range");
  value = static_cast<T>(whole);
}

template <class Enum>
void take_enum(Enum& value, Token token, std::string_view text) {
  static constexpr auto kNames = names_of(Enum{});
  for (std::size_t i = 0; token == Token::kString && i < kNames.size(); ++i) {
    if (text != kNames[i]) continue;
    value = static_cast<Enum>(i);
    return;
  }
  std::string choices;
  for (const char* name : kNames) choices += (choices.empty() ? "" : ", ") + std::string(name);
  throw Mismatch("expected one of " + choices);
}

inline Value to_value(Token token, std::string_view text) {
  if (token == Token::kBool) return text == "true";
  if (token == Token::kString) return std::string(text);
  if (std::int64_t integer = 0; parse_number(text, integer)) return integer;
  double real = 0;
  expect(token == Token::kNumber && parse_number(text, real), "a number, a string, true or false");
  return real;
}

inline void check_format(Token token, std::string_view text) {
  int format = 0;
  take_integer(format, token, text);
  expect(format >= 1, "a number from 1 up");
  if (format <= kFormat) return;
  throw Mismatch("this file has format " + std::to_string(format) +
                 ", from a newer stwlab; this one reads up to format " + std::to_string(kFormat));
}

// Sums of a few times cannot overflow below this: some three years.
inline constexpr std::int64_t kLongestNs = 100'000'000'000'000'000;

inline void check_time(std::string_view key, std::int64_t value) {
  if (value <= kLongestNs && value >= (key == "at_ns" ? -kLongestNs : 0)) return;
  throw Mismatch(std::string(key) + " is " + std::to_string(value) + ", out of range");
}

void check_times(const auto& record) {
  fields(record, []<class T>(std::string_view key, const T& value, Presence) {
    if constexpr (std::is_same_v<T, std::int64_t>) {
      check_time(key, value);
    } else if constexpr (std::is_same_v<T, std::optional<std::int64_t>>) {
      if (value && key.ends_with("cpu_ns")) check_time(key, *value);
    }
  });
}

template <class T>
Slot take(void* target, Token token, std::string_view text) {
  T& value = *static_cast<T*>(target);
  if constexpr (std::is_same_v<T, bool>) {
    expect(token == Token::kBool, "true or false");
    value = text == "true";
  } else if constexpr (std::is_integral_v<T>) {
    take_integer(value, token, text);
  } else if constexpr (std::is_floating_point_v<T>) {
    value = std::numeric_limits<T>::quiet_NaN();
    expect(token == Token::kNull || (token == Token::kNumber && parse_number(text, value)),
           "a number");
  } else if constexpr (std::is_enum_v<T>) {
    take_enum(value, token, text);
  } else if constexpr (std::is_same_v<T, std::string>) {
    expect(token == Token::kString, "a string");
    value = text;
  } else if constexpr (std::is_same_v<T, Value>) {
    value = to_value(token, text);
  } else if constexpr (std::is_same_v<T, FormatNumber>) {
    check_format(token, text);
  } else if constexpr (kIsA<T, std::optional>) {
    return take<typename T::value_type>(&value.emplace(), token, text);
  } else if constexpr (kIsA<T, std::vector>) {
    expect(token == Token::kArray, "an array");
  } else {
    expect(token == Token::kObject, "an object");
  }
  return slot_for(value);
}

template <class T>
concept Record = requires(T& value, void (*field)()) { fields(value, field); };

// Once all is inlined, each field's name is a constant, and a few instructions compare it.
template <class T>
__attribute__((flatten)) Slot child(void* target, std::string_view key, std::uint64_t& seen) {
  [[maybe_unused]] T& parent = *static_cast<T*>(target);
  Slot slot;
  if constexpr (kIsA<T, std::vector>) {
    slot = slot_for(parent.emplace_back());
  } else if constexpr (kIsA<T, std::map>) {
    auto& [name, value] = *parent.try_emplace(std::string(key)).first;
    slot = slot_for(value);
    slot.key = name;
  } else if constexpr (Record<T>) {
    std::uint64_t bit = 1;
    fields(parent, [&](std::string_view name, auto& value, Presence presence) {
      if (name == key) {
        if (seen & bit) reject_repeated(name);
        seen |= bit;
        slot = slot_for(value);
        slot.key = name;
        slot.nullable = presence != kRequired;
      }
      bit <<= 1;
    });
  }
  return slot;
}

template <class T>
void close([[maybe_unused]] void* target, [[maybe_unused]] std::uint64_t seen) {
  if constexpr (Record<T>) {
    const T& record = *static_cast<T*>(target);
    fields(record, [&](std::string_view name, const auto&, Presence presence) {
      if (presence == kRequired && !(seen & 1)) {
        throw Mismatch("\"" + std::string(name) + "\" is missing" +
                       (Is<T, ResultFile> ? ": this is no stwlab result file" : ""));
      }
      seen >>= 1;
    });
    if constexpr (!Is<T, WorkloadInfo>) check_times(record);
    if constexpr (Is<T, RunRecord>) {
      if (record.procs >= 1 && record.procs <= kMaxProcs) return;
      throw Mismatch("procs must be from 1 to " + std::to_string(kMaxProcs));
    }
  }
}

template <class T>
Slot slot_for(T& target) {
  static constexpr Binding kBinding{take<T>, child<T>, close<T>};
  return {&target, &kBinding};
}

}  // namespace stw::lab::json
