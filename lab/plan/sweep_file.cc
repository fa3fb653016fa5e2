#include <toml++/toml.h>

#include <algorithm>

#include "lab/plan/compile.h"
#include "lab/plan/experiment.h"

namespace stw::lab {
namespace {

constexpr std::size_t kMaxBytes = 1 << 20;
// toml++ limits the nesting of values, but recurses once for each part of a dotted key.
constexpr std::ptrdiff_t kMaxDotsInLine = 2000;

std::string read_limited(const fs::path& path) {
  std::string text(kMaxBytes + 1, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), open_input(path).get()));
  if (text.size() > kMaxBytes) throw BadInput(path.string() + ": larger than the limit of 1MiB");
  int number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    if (std::count(line.begin(), line.end(), '.') <= kMaxDotsInLine) continue;
    throw BadInput(fmt::format("{}:{}: more than the limit of {} dots in one line", path.string(),
                               number, kMaxDotsInLine));
  }
  return text;
}

class SweepReader {
 public:
  explicit SweepReader(const fs::path& path) {
    experiment_.origin = path.string();
    experiment_.default_runs = 5;
    if (path.has_parent_path()) experiment_.directory = path.parent_path();
  }

  Experiment read(const std::string& text) {
    try {
      for (const auto& [key, node] : toml::parse(text)) read_entry(key.str(), node);
    } catch (const toml::parse_error& error) {
      throw BadInput(where(error.source()) + ": " + printable(error.description()));
    }
    if (!experiment_.workloads.empty() || experiment_.executable || experiment_.build_command)
      return experiment_;
    throw BadInput(experiment_.origin + ":1: no workloads; add a line like workloads = [\"spin\"]");
  }

 private:
  std::string where(const toml::source_region& region) const {
    return fmt::format("{}:{}", experiment_.origin, region.begin.line);
  }

  Word word(std::string_view key, const toml::node& node) const {
    const std::string place = where(node.source()) + ": " + printable(key);
    if (const auto* text = node.as_string()) return {text->get(), place};
    if (const auto* integer = node.as_integer()) return {format_value(integer->get()), place};
    if (const auto* real = node.as_floating_point()) return {format_value(real->get()), place};
    if (const auto* flag = node.as_boolean()) return {format_value(flag->get()), place};
    throw BadInput(place + ": expected a string, a number, true or false, or a list of them");
  }

  Words words(std::string_view key, const toml::node& node) const {
    const toml::array* list = node.as_array();
    if (list == nullptr) return {word(key, node)};
    if (list->empty()) {
      throw BadInput(where(node.source()) + ": " + printable(key) + ": the list is empty");
    }
    Words all;
    for (const toml::node& item : *list) all.push_back(word(key, item));
    return all;
  }

  void read_params(const toml::node& node) {
    if (!node.is_table()) throw BadInput(where(node.source()) + ": set: expected a [set] table");
    for (const auto& [key, values] : *node.as_table()) {
      experiment_.params[std::string(key.str())] = words(key.str(), values);
    }
  }

  void read_arguments(const toml::node& node) {
    for (const Word& line : words("args", node)) {
      try {
        experiment_.arguments.push_back(split_words(line.text));
      } catch (const BadInput&) {
        line.reject("has an unclosed quote");
      }
    }
  }

  void read_entry(std::string_view key, const toml::node& node) {
    if (key == "set") return read_params(node);
    if (key == "workloads") {
      experiment_.workloads = words(key, node);
      return;
    }
    if (key == "args") return read_arguments(node);
    if (key == "program" || key == "build") {
      if (!node.is_string())
        throw BadInput(fmt::format("{}: {}: expected a string", where(node.source()), key));
      (key == "program" ? experiment_.executable : experiment_.build_command) = word(key, node);
      return;
    }

    const std::string name = replace_all(key, "_", "-");
    Strings keys = names_in(options());
    if (!contains(keys, name)) {
      keys.insert(keys.begin(), {"workloads", "set", "program", "build", "args"});
      reject_unknown(where(node.source()), "key", key, keys);
    }
    if (experiment_.options.contains(name)) {
      throw BadInput(where(node.source()) + ": " + name + " is there twice");
    }
    for (const Word& item : words(key, node)) add_option(experiment_, option_named(name), item);
  }

  Experiment experiment_;
};

}  // namespace

Experiment read_sweep_file(const fs::path& path) {
  return SweepReader(path).read(read_limited(path));
}

}  // namespace stw::lab
