// A hash of the command and of the names of the sources leads to a list of the files that the last
// such build read. A hash of their contents then leads to a note of where the result is. The copy
// cannot be renamed after that hash, since a build writes its own path into what it makes.
#include "lab/program/project.h"

#include <unistd.h>

#include <algorithm>

#include "harness/symbolizer.h"
#include "lab/plan/cache.h"
#include "lab/plan/compile.h"
#include "lab/plan/placement.h"
#include "lab/program/folder.h"
#include "lab/program/programs.h"
#include "lab/program/wrapper.h"

namespace stw::lab {
namespace {

// Those through which users commonly change what a build makes.
std::string build_variables() {
  std::string all;
  for (const char* name : {"CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LIBS", "LDLIBS",
                           "PKG_CONFIG_PATH", "CMAKE_BUILD_TYPE", "CMAKE_PREFIX_PATH"}) {
    all += environment(name) + "\n";
  }
  return all;
}

Strings wrapper_options(const Build& build) {
  Strings options{"--instrumentation=" + build.instrumentation};
  if (!build.poll_spacing.empty())
    options.push_back(fmt::format("--poll-spacing={}", build.poll_spacing));
  if (build.is_baseline) options.emplace_back("--baseline");
  return options;
}

void write_wrappers(const fs::path& folder, const fs::path& copy, const Build& build) {
  make_directory(folder);
  // With this map, a holdout's file is named as it is in the user's folder.
  Strings flags = split_flags(build.cxxflags + " " + build.ldflags);
  flags.push_back("-fdebug-prefix-map=" + copy.string() + "=" + harness::kProjectFolder);
  if (build.placement) {
    flags.emplace_back(kMovableFunctions);
    for (const std::string& flag : placement_flags(build)) flags.push_back(flag);
  }
  for (const Language language : {Language::kC, Language::kCxx}) {
    Strings names = language == Language::kC ? Strings{"cc", "gcc"} : Strings{"c++", "g++"};
    const std::string script =
        fmt::format("#!/bin/sh\nexec {} {} \"$@\" {}\n",
                    shell_words({fs::read_symlink("/proc/self/exe"), names.front()}),
                    shell_words(wrapper_options(build)), shell_words(flags));
    // The compiler's full name, such as x86_64-linux-gnu-gcc-12, also goes by gcc-12.
    const std::string full_name = fs::path(compiler_for(language)).filename();
    names.push_back(full_name);
    if (const std::size_t at = full_name.rfind(names[1]); at != std::string::npos)
      names.push_back(full_name.substr(at));
    for (const std::string& name : names) {
      write_file(folder / name, script);
      fs::permissions(folder / name, fs::perms::owner_exec, fs::perm_options::add);
    }
  }
}

class Project {
 public:
  Project(const Source& source, const Build& build)
      : source_(source),
        build_(build),
        entries_(list_folder(source.directory)),
        stem_(fs::canonical(cache_directory()) / key()) {}

  std::optional<Module> find_in_cache() const {
    const std::optional<std::string> list = read_file(list_path());
    if (!list) return std::nullopt;
    const std::string hash = hash_of(split(*list, '\0'));
    const std::optional<std::string> note = read_file(note_path(hash));
    if (!note) return std::nullopt;
    Strings library_folders = split(*note, '\0');
    const fs::path home = library_folders.front();
    library_folders.erase(library_folders.begin());
    if (!keep_in_cache(home) || !keep_in_cache(note_path(hash)) || !keep_in_cache(list_path()))
      return std::nullopt;
    return Module{executable_in(home), hash, "", library_folders};
  }

  Module build() const {
    prune_cache();
    announce_build("building", source_, build_);
    const fs::path home =
        stem_.parent_path() / (hash_text(temporary_beside(stem_).string()) + ".copy");
    try {
      return build_in(home);
    } catch (...) {
      std::error_code ignored;
      fs::remove_all(home, ignored);
      throw;
    }
  }

 private:
  std::string key() const {
    Strings words = with_checks(Language::kC, build_, {"any.c"});
    words.insert(words.end(),
                 {source_.build_command, build_.cxxflags, build_.ldflags, build_variables(),
                  read_file(install_prefix() / "include/stwlab/instrumented.h").value_or("")});
    if (build_.placement) words.push_back(placement_script(build_));
    for (const std::string& entry : entries_) {
      if (is_named_like_source(entry)) words.push_back(entry);
    }
    return command_key(source_, words);
  }

  fs::path list_path() const { return stem_.string() + ".inputs"; }
  fs::path note_path(const std::string& hash) const {
    return stem_.string() + "-" + hash + ".built";
  }
  // The copy keeps the folder's name, which a build may use.
  fs::path copy_in(const fs::path& home) const {
    return home / "src" / source_.directory.filename();
  }

  std::string hash_of(const Strings& inputs) const {
    std::string all = build_variables();
    for (const std::string& input : inputs) {
      if (!input.empty())
        all += input + hash_text(read_file(source_.directory / input).value_or(""));
    }
    return hash_text(all);
  }

  fs::path executable_in(const fs::path& home) const {
    fs::path path = copy_in(home) / source_.file;
    const std::string name = in_quotes(source_.file.string());
    std::error_code missing;
    if (!fs::is_regular_file(path, missing) || access(path.c_str(), X_OK) != 0) {
      throw BadInput(
          fmt::format("{} made no executable {}", in_quotes(source_.build_command), name));
    }
    // A script, such as libtool's, shows only when it runs whether it starts a program with checks.
    if (instrumentation_of(path) == build_.instrumentation ||
        read_file(path).value_or("").starts_with("#!"))
      return path;
    throw BadInput(
        fmt::format("{} has no {} checks after {}; the build must compile it with cc, gcc, c++ or "
                    "g++ from PATH, or with $CC or $CXX",
                    name, build_.instrumentation, in_quotes(source_.build_command)));
  }

  void run_build_command(const fs::path& home) const {
    const fs::path wrappers = home / "bin";
    write_wrappers(wrappers, copy_in(home), build_);
    const Exit exit =
        run_process({.arguments = {"/bin/sh", "-c", source_.build_command},
                     .variables = {{"PATH", wrappers.string() + ":" + environment("PATH")},
                                   {"PWD", copy_in(home)},
                                   {"CC", "gcc"},
                                   {"CXX", "g++"},
                                   // It could not tell the instrumentations apart.
                                   {"CCACHE_DISABLE", "1"}},
                     .directory = copy_in(home),
                     .time_limit = std::chrono::hours(24)});
    if (exit.succeeded()) return;
    throw BadInput(fmt::format("the build {} {}:\n{}", in_quotes(source_.build_command),
                               exit.describe(), trim(exit.output)));
  }

  Module build_in(const fs::path& home) const {
    const fs::file_time_type start = fs::file_time_type::clock::now();
    const FolderCopy copy(source_.directory, entries_, copy_in(home));
    run_build_command(home);
    const Strings inputs = copy.inputs();
    Module module{executable_in(home), hash_of(inputs), "", copy.library_folders()};
    for (const std::string& input : inputs) {
      if (is_named_like_source(input)) refuse_if_changed(source_.directory, input, start);
    }
    copy.shrink(inputs);

    constexpr std::string_view kSeparator("\0", 1);
    Strings note = module.library_folders;
    note.insert(note.begin(), home);
    write_file(note_path(module.source_hash), join(note, kSeparator));
    write_file(list_path(), join(inputs, kSeparator));
    return module;
  }

  const Source& source_;
  const Build& build_;
  const Strings entries_;
  const fs::path stem_;
};

}  // namespace

Module build_project(const Source& source, const Build& build) {
  const Project project(source, build);
  const std::optional<Module> cached = project.find_in_cache();
  return cached ? *cached : project.build();
}

}  // namespace stw::lab
