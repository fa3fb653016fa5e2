// Compiles a workload, a policy, a collector or a program of one file, unless the cache has it.
//
// A hash of the command line, the compiler and the plug-in names a list of the files that the last
// such compilation read: the source, every header and every library. A hash of their contents then
// names the module. So a module never changes once it is there, and no time stamp is trusted.
#include "lab/plan/compile.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "harness/runner/request.h"
#include "lab/plan/cache.h"
#include "lab/plan/placement.h"
#include "lab/program/wrapper.h"
#include "lab/support/process.h"

namespace stw::lab {
namespace {

// Whether `flags` may bring in other code: any word that is no option may be a source or an object,
// and a library may be checked code too.
bool may_add_code(const std::string& flags) {
  return std::ranges::any_of(split_flags(flags), [](const std::string& word) {
    return !word.starts_with('-') || word.starts_with("-l") || word.starts_with("-Wl,");
  });
}

// The user's flags and the source, with each file's language.
Strings own_words(const Source& source, const Strings& flags) {
  // With this map, a holdout's file is named as the user named it.
  Strings words{"-fdebug-prefix-map=" + source.directory.string() + "=."};
  const bool names_languages =
      std::ranges::any_of(flags, [](const std::string& word) { return word.starts_with("-x"); });
  for (const std::string& word : flags) {
    // g++ would take a .c file for C++.
    if (!names_languages && !word.starts_with('-') && is_c_source(word) &&
        !words.back().starts_with("-include")) {
      words.insert(words.end(), {"-xc", word, "-xnone"});
    } else {
      words.push_back(word);
    }
  }
  // The compiler would take a name that begins with - or @ for an option, or a file of options.
  const bool plain = source.file.string().find_first_of("-@") != 0;
  words.insert(words.end(), {is_c_source(source.file) ? "-xc" : "-xc++",
                             plain ? source.file : "." / source.file, "-xnone"});
  return words;
}

// Which of the user's compiler flags go to each step, when compiling and linking are apart.
struct SplitFlags {
  Strings compiling;
  Strings linking;
};

SplitFlags split_by_step(const std::string& cxxflags) {
  const Strings words = split_flags(cxxflags);
  SplitFlags split;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto starts_with_any = [&](std::initializer_list<std::string_view> starts) {
      return std::ranges::any_of(starts, [&](auto start) { return word.starts_with(start); });
    };
    const bool is_value = i > 0 && contains({"-l", "-L", "-z", "-Xlinker"}, words[i - 1]);
    const bool is_library =
        !word.starts_with('-') &&
        (word.ends_with(".a") || word.ends_with(".so") || word.find(".so.") != std::string::npos);
    const bool only_links = is_value || is_library ||
                            starts_with_any({"-l", "-L", "-z", "-Xlinker", "-Wl,", "-static-",
                                             "-rdynamic", "-pie", "-no-pie"});
    if (!only_links) split.compiling.push_back(word);
    if (only_links || starts_with_any({"-f", "-m", "-pthread"})) split.linking.push_back(word);
  }
  return split;
}

enum class Product : std::uint8_t { kObject, kLinked };

Strings program_command_line(const Source& source, const Build& build, const Strings& own,
                             Product product) {
  Strings words{"-O2", "-pthread"};
  const auto add = [&](const Strings& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  add(own);
  if (product == Product::kLinked) {
    add(split_flags(build.ldflags));
    add({"-lm"});
  }
  return with_checks(is_c_source(source.file) ? Language::kC : Language::kCxx, build, words);
}

// `own` names the inputs, with the user's compiler flags.
Strings command_line(const Source& source, const Build& build, const Strings& own,
                     Product product) {
  if (source.is_program()) return program_command_line(source, build, own, product);
  Strings line{compiler_path()};
  const auto add = [&](const Strings& more) { line.insert(line.end(), more.begin(), more.end()); };
  add(toolchain_flags(build.instrumentation));
  const bool is_checked = build.instrumentation != kUnchecked;
  if (is_checked && !may_add_code(build.cxxflags) && !may_add_code(build.ldflags)) {
    add({"-fplugin-arg-stwcheck-no-heap-elsewhere"});
  }
  add(plugin_flags(build));
  add(own);
  if (product == Product::kLinked) {
    add(toolchain_flags(is_checked ? "link" : "link-unchecked"));
    add(split_flags(build.ldflags));
  }
  return line;
}

bool is_system_file(std::string_view path) {
  return path.starts_with("/usr/") || path.starts_with("/lib") ||
         path.starts_with((install_prefix() / "include/stwlab/").string()) ||
         path.starts_with((install_prefix() / "lib/libstwlab").string());
}

Module module_of(const Source& source, const fs::path& stem, const Strings& inputs,
                 Product product) {
  std::string all;
  std::string own;
  for (const std::string& input : inputs) {
    const std::string hash = hash_text(read_file(source.directory / input).value_or(""));
    all += hash;
    if (input == source.file || !is_system_file(input)) own += hash;
  }
  const char* extension = source.is_program() ? ".program" : ".so";
  if (product == Product::kObject) extension = ".o";
  return {stem.string() + "-" + hash_text(all) + extension, hash_text(own), ""};
}

fs::path warnings_of(const Module& module) {
  return fs::path(module.path).replace_extension(".warnings");
}

// The prerequisites in the make rules that GCC writes.
Strings prerequisites(std::string_view rules) {
  Strings files(1);
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const std::string_view pair = rules.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      files.back() += rules[++i];
    } else if (pair == "\\\n" || rules[i] == ' ' || rules[i] == '\n') {
      files.emplace_back();
    } else {
      files.back() += rules[i];
    }
  }
  return files;
}

// The linker's --dependency-file lists its inputs indented, one on each line, and not escaped.
Strings linked_files(const std::string& rules) {
  Strings files;
  for (const std::string& line : split(replace_all(rules, " \\\n", "\n"), '\n')) {
    if (line.starts_with(' ')) files.emplace_back(trim(line));
  }
  return files;
}

struct Scratch {
  fs::path directory;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(directory, ignored);
  }
};

Module run_compiler(const Source& source, Strings line, const fs::path& stem, Product product) {
  const Scratch scratch{temporary_beside(stem)};
  make_directory(scratch.directory);
  const fs::file_time_type start = fs::file_time_type::clock::now();
  const fs::path output = scratch.directory / "module.so";

  const fs::path libraries = scratch.directory / "libraries.d";
  // The flags may name more sources, and files of flags.
  Strings named;
  for (std::size_t i = 1; i < line.size(); ++i) {
    named.push_back(line[i].starts_with('@') ? line[i].substr(1) : line[i]);
  }

  // With this variable each source adds its headers to the file, where -MF would replace them.
  const File headers = scratch_file();
  line.insert(line.begin(),
              {"env", fmt::format("SUNPRO_DEPENDENCIES=/dev/fd/{}", kReplyDescriptor)});
  line.insert(line.end(), {"-o", output, "-Xlinker", "--dependency-file=" + libraries.string()});
  const Exit exit =
      run_process({.arguments = line, .directory = source.directory, .reply = headers.get()});
  if (exit.not_found()) throw std::runtime_error(std::string(trim(exit.output)));
  if (!exit.succeeded()) {
    throw BadInput(
        fmt::format("{} does not compile:\n{}", source.file.string(), trim(exit.output)));
  }

  for (const std::string& file : prerequisites(read_rest(headers.get()))) named.push_back(file);
  for (const std::string& file : linked_files(read_file(libraries).value_or("")))
    named.push_back(file);
  Strings inputs;
  for (const std::string& file : named) {
    // A name that is no file here is an option, or one of the compiler's temporary files.
    std::error_code no_file;
    if (file != output && fs::is_regular_file(source.directory / file, no_file))
      add_once(inputs, file);
  }
  Module module = module_of(source, stem, inputs, product);
  for (const std::string& input : inputs) {
    // A file of the cache never changes, but each use of it sets its time.
    const bool is_cached = fs::path(input).parent_path() == stem.parent_path();
    if (!is_cached) refuse_if_changed(source.directory, input, start);
  }
  module.warnings = exit.output;
  write_file(warnings_of(module), module.warnings);
  fs::rename(output, module.path);
  write_file(stem.string() + ".inputs", join(inputs, "\n"));
  return module;
}

Module find_or_make(const Source& source, const Build& build, const Strings& own, Product product) {
  const Strings line = command_line(source, build, own, product);
  const fs::path stem = cache_directory() / command_key(source, line);
  const fs::path list = stem.string() + ".inputs";
  if (const std::optional<std::string> inputs = read_file(list)) {
    Module module = module_of(source, stem, split(*inputs, '\n'), product);
    module.warnings = read_file(warnings_of(module)).value_or("");
    if (keep_in_cache(module.path) && keep_in_cache(warnings_of(module)) && keep_in_cache(list)) {
      return module;
    }
  }
  prune_cache();
  if (!build.placement) announce_build("compiling", source, build);
  return run_compiler(source, line, stem, product);
}

}  // namespace

Strings toolchain_flags(const std::string& name) {
  const fs::path path = support_directory() / "flags" / name;
  const std::optional<std::string> text = read_file(path);
  if (!text) throw std::runtime_error("this installation lacks " + path.string());
  return split(replace_all(trim(*text), "@PREFIX@", install_prefix().string()), '\n');
}

Strings plugin_flags(const Build& build) {
  if (build.is_baseline) return {"-fplugin-arg-stwcheck-baseline"};
  if (build.poll_spacing.empty()) return {};
  return {fmt::format("-fplugin-arg-stwcheck-spacing={}", build.poll_spacing)};
}

void refuse_if_changed(const fs::path& directory, const std::string& input,
                       fs::file_time_type start) {
  std::error_code gone;
  const fs::file_time_type changed = fs::last_write_time(directory / input, gone);
  if (changed < start || changed > fs::file_time_type::clock::now()) return;
  throw BadInput(input + " changed while it was being compiled; try again");
}

std::string command_key(const Source& source, Strings line) {
  struct stat compiler{};
  stat(compiler_path().c_str(), &compiler);
  line.push_back(fmt::format("{} {}", compiler.st_size, compiler.st_mtime));
  line.push_back(source.directory);
  for (const char* file : {"stwcheck.so", "module.map"}) {
    line.push_back(hash_text(read_file(support_directory() / file).value_or("")));
  }
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    line.push_back(environment(name));
  }
  return hash_text(join(line, "\n"));
}

void announce_build(std::string_view verb, const Source& source, const Build& build) {
  if (isatty(STDERR_FILENO) == 0) return;
  std::string checks = " with " + (build.is_baseline ? "no" : build.instrumentation) + " checks";
  if (build.instrumentation == kUnchecked) checks.clear();
  if (build.placement) checks += fmt::format(", for placement {}", *build.placement);
  put(stderr, fmt::format("{} {}{}\n", verb, printable(source.file.string()), checks));
}

std::string compiler_path() { return toolchain_flags("compiler").front(); }

Strings split_words(std::string_view flags) {
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const char c = flags[i];
    const bool is_space = quote == 0 && trim({&c, 1}).empty();
    if (!is_space && !in_word) words.emplace_back();
    in_word = !is_space;
    if (c == '\\' && quote != '\'' && i + 1 < flags.size()) {
      words.back() += flags[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (!is_space) {
      words.back() += c;
    }
  }
  if (quote != 0) throw BadInput("the flags " + in_quotes(flags) + " have an unclosed quote");
  return words;
}

Strings split_flags(std::string_view flags) {
  Strings words = split_words(flags);
  std::erase(words, "");
  return words;
}

Module compile(const Source& source, const Build& build) {
  return find_or_make(source, build, own_words(source, split_flags(build.cxxflags)),
                      Product::kLinked);
}

fs::path compile_object(const Source& source, const Build& build) {
  Strings own = own_words(source, split_by_step(build.cxxflags).compiling);
  // The flags may name more sources, and -r makes one object of them all.
  own.insert(own.end(), {kMovableFunctions, "-r", "-nostdlib"});
  return find_or_make(source, build, own, Product::kObject).path;
}

Module link(const Source& source, const Build& build, const fs::path& object) {
  Strings own{object};
  for (const Strings& more : {split_by_step(build.cxxflags).linking, placement_flags(build)}) {
    own.insert(own.end(), more.begin(), more.end());
  }
  return find_or_make(source, build, own, Product::kLinked);
}

}  // namespace stw::lab
