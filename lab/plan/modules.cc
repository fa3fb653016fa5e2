#include "lab/plan/modules.h"

#include <algorithm>

#include "lab/plan/compile.h"
#include "lab/program/programs.h"
#include "lab/program/project.h"
#include "lab/support/process.h"

namespace stw::lab {
namespace {

fs::path prebuilt(const std::string& instrumentation) {
  return support_directory() / "workloads" / instrumentation;
}

// The file, and the headers beside it that it includes.
std::string built_in_hash(const Source& source) {
  const fs::path path = source.directory / source.file;
  Strings files{path.filename()};
  std::string all;
  for (std::size_t next = 0; next < files.size(); ++next) {
    const std::string text = read_file(path.parent_path() / files[next]).value_or("");
    for (const std::string& line : split(text, '\n')) {
      if (line.starts_with("#include \"")) add_once(files, split(line, '"')[1]);
    }
    all += text;
  }
  return hash_text(all);
}

}  // namespace

const std::string& runtime_hash() {
  static const std::string hash =
      hash_text(read_file(install_prefix() / "lib/libstwlab.so").value_or("") +
                read_file(support_directory() / "stwcheck.so").value_or(""));
  return hash;
}

Strings built_in_names() {
  Strings names;
  std::error_code none_installed;
  for (const auto& entry :
       fs::directory_iterator(shipped_sources() / "workloads", none_installed)) {
    if (entry.path().extension() == ".cc") names.push_back(entry.path().stem());
  }
  std::sort(names.begin(), names.end());
  return names;
}

bool is_cxx_source(const fs::path& file) {
  std::string extension = file.extension();
  if (extension == ".C") return true;
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return contains({".cc", ".cpp", ".cxx", ".c++"}, extension);
}

Source find_source(const Word& workload, const fs::path& directory) {
  Strings choices = built_in_names();
  if (contains(choices, workload.text)) {
    return {workload.text, shipped_sources(), "workloads/" + workload.text + ".cc"};
  }
  const fs::path file = fs::path(workload.text).lexically_normal();
  if (!is_cxx_source(file) && !is_c_source(file)) {
    choices.emplace_back("or the path of a .cc file or a .c file");
    reject_unknown(workload.where, "workload", workload.text, choices);
  }
  std::error_code error;
  if (!fs::is_regular_file(directory / workload.text, error)) {
    workload.reject("cannot be read: " + (error ? error.message() : "not a file"));
  }
  // Past a symbolic link, ".." does not undo the folder before it.
  const bool same = fs::equivalent(directory / file, directory / workload.text, error);
  return {
      "", fs::canonical(directory), same ? file : fs::path(workload.text),
      is_program_file(directory / workload.text) ? SourceKind::kProgramFile : SourceKind::kModule};
}

Module module_for(const Source& source, const Build& build) {
  if (source.kind == SourceKind::kProject) return build_project(source, build);
  if (source.kind == SourceKind::kExecutable) return module_of_executable(source);
  if (source.built_in.empty()) return compile(source, build);

  Module module{prebuilt(build.instrumentation) / (source.built_in + ".so"), "", ""};
  const bool as_shipped = build == Build{build.instrumentation, "", "", ""};
  if (!as_shipped || !fs::exists(module.path)) module = compile(source, build);
  module.source_hash = built_in_hash(source);
  return module;
}

std::vector<Module> placed_modules(const Source& source, Build build, std::uint64_t first,
                                   std::size_t count) {
  // Only its own build command can link a project, and so it is built anew for each placement.
  const bool is_project = source.kind == SourceKind::kProject;
  const fs::path object = is_project ? fs::path() : compile_object(source, build);
  std::vector<Module> modules;
  for (std::size_t index = 0; index < count; ++index) {
    build.placement = first + index;
    modules.push_back(is_project ? build_project(source, build) : link(source, build, object));
  }
  return modules;
}

Loading try_loading(const Source& source, const Module& module, std::chrono::seconds time_limit) {
  const File reply = scratch_file();
  const Exit exit =
      run_process({.arguments = {support_directory() / "runner", "describe", module.path},
                   .reply = reply.get(),
                   .time_limit = time_limit});
  if (!exit.succeeded() || !rewind_if_written(reply.get())) return {.failure = exit};
  return {.declared = read_declarations(reply.get(), source.file)};
}

std::vector<WorkloadInfo> declarations_of(const Source& source, const Module& module) {
  if (source.is_program()) return {declaration_of_program(source)};
  const auto [declared, failure] = try_loading(source, module, std::chrono::seconds(30));
  const std::string name = source.file.string();
  if (failure) {
    throw std::runtime_error(fmt::format("{} does not load: the process {}\n{}", name,
                                         failure->describe(), trim(failure->output)));
  }
  if (!declared.policies.empty() || !declared.collectors.empty()) {
    throw BadInput(fmt::format("{} is given as a workload, and registers a {}", name,
                               declared.policies.empty()
                                   ? "collector; that goes in a file of its own, for --gc"
                                   : "policy; that goes in a file of its own, for --preempt"));
  }
  const std::vector<WorkloadInfo>& workloads = declared.workloads;
  if (workloads.empty()) {
    throw BadInput(name + " declares no workload; add STW_WORKLOAD(function, \"description\");");
  }
  for (const WorkloadInfo& workload : workloads) {
    Strings seen;
    for (const ParamInfo& param : workload.params) {
      if (contains(seen, param.name)) Word{param.name, name}.reject("is declared twice");
      seen.push_back(param.name);
    }
  }
  return workloads;
}

}  // namespace stw::lab
