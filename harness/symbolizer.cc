#include "harness/symbolizer.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <fmt/format.h>
#include <stwlab/detail/check_abi.h>

#include <cstdlib>
#include <filesystem>

#include "runtime/mutator/code_map.h"

namespace stw::harness {
namespace {

template <class T>
using Malloced = std::unique_ptr<T, decltype(&std::free)>;

std::string text(const char* maybe) { return maybe == nullptr ? "" : maybe; }

// `unit` may be null.
std::string tidy_path(const char* path, Dwarf_Die* unit) {
  const std::filesystem::path file(text(path));
  Dwarf_Attribute attribute;
  const std::filesystem::path folder(
      text(dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute))));
  const std::filesystem::path whole = (folder / file).lexically_normal();
  const bool is_in_project = !file.empty() && whole.string().starts_with(kProjectFolder);
  return is_in_project ? whole.lexically_relative(kProjectFolder) : file.lexically_normal();
}

// "stw::rt::park", from the symbol of "void stw::rt::park<Lambda>(Machine&, Lambda) [clone .cold]".
std::string plain_name(const std::string& symbol) {
  const Malloced<char> demangled(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free);
  if (!demangled) return symbol.substr(0, symbol.find('@'));
  const std::string_view full = demangled.get();
  std::string name;
  int depth = 0;
  for (std::size_t i = 0; i < full.size(); ++i) {
    const char c = full[i];
    if (depth == 0 && name.ends_with("operator")) {
      return name + std::string(full.substr(i, full.find('(', i + 1) - i));
    }
    if (c == '<' || c == '(' || c == '[') {
      ++depth;
    } else if (c == '>' || c == ')' || c == ']') {
      --depth;
    } else if (depth == 0 && c == ' ') {
      if (full[i - 1] != ')' && !full.substr(i).starts_with(" ["))
        name.clear();  // a return type
      else if (full.find("::", i) == std::string_view::npos)
        break;
    } else if (depth == 0 && !(c == ':' && name.empty())) {
      name += c;
    }
  }
  return name;
}

bool is_function(Dwarf_Die& die) {
  return dwarf_tag(&die) == DW_TAG_subprogram || dwarf_tag(&die) == DW_TAG_inlined_subroutine;
}

// The entry that has a function's name and place among its scopes.
Dwarf_Die declaration_of(Dwarf_Die die) {
  Dwarf_Attribute reference;
  while (dwarf_attr(&die, DW_AT_abstract_origin, &reference) != nullptr ||
         dwarf_attr(&die, DW_AT_specification, &reference) != nullptr) {
    if (dwarf_formref_die(&reference, &die) == nullptr) break;
  }
  return die;
}

std::vector<Dwarf_Die> scopes_around(Dwarf_Die die) {
  Dwarf_Die* scopes = nullptr;
  const int count = dwarf_getscopes_die(&die, &scopes);
  const Malloced<Dwarf_Die> owner(scopes, std::free);
  return {scopes, scopes + std::max(count, 0)};
}

// With its namespaces and classes. A lambda is named after the function that holds it.
std::string function_name(const Dwarf_Die& function) {
  std::string name;
  for (Dwarf_Die scope : scopes_around(declaration_of(function))) {
    if (dwarf_tag(&scope) == DW_TAG_compile_unit) break;
    std::string part = text(dwarf_diename(&scope));
    if (!part.starts_with("operator") || part.starts_with("operator()<"))
      part = part.substr(0, part.find('<'));
    const bool is_class =
        dwarf_tag(&scope) == DW_TAG_structure_type || dwarf_tag(&scope) == DW_TAG_class_type;
    if (is_class && part.empty() && name == "operator()") name = "lambda";
    if (!part.empty()) name = name.empty() ? part : part.append("::").append(name);
  }
  return name;
}

// Every function that holds `address`, outermost first. A lambda's entry lies inside that of a
// function which does not hold its code, where dwarf_getscopes does not look.
bool find_functions(Dwarf_Die parent, Dwarf_Addr address, std::vector<Dwarf_Die>& found) {
  Dwarf_Die child;
  if (dwarf_child(&parent, &child) != 0) return false;
  do {
    if (is_function(child) && dwarf_haspc(&child, address) > 0) {
      found.push_back(child);
      find_functions(child, address, found);
      return true;
    }
    if (find_functions(child, address, found)) return true;
  } while (dwarf_siblingof(&child, &child) == 0);
  return false;
}

Dwarf_Word number(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
  return value;
}

std::vector<Frame> resolve(Dwfl_Module* module, std::uintptr_t address) {
  Frame frame;
  if (module == nullptr) return {frame};
  Dwarf_Addr load_address = 0;
  const char* object =
      dwfl_module_info(module, nullptr, &load_address, nullptr, nullptr, nullptr, nullptr, nullptr);
  frame.object = std::filesystem::path(text(object)).filename().string();
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (Dwfl_Line* line = dwfl_module_getsrc(module, address)) {
    frame.file =
        tidy_path(dwfl_lineinfo(line, nullptr, &frame.line, nullptr, nullptr, nullptr), unit);
  }

  std::vector<Dwarf_Die> functions;
  if (unit == nullptr || !find_functions(*unit, address - bias, functions)) {
    const char* symbol = dwfl_module_addrname(module, address);
    frame.function =
        symbol == nullptr ? fmt::format("+{:#x}", address - load_address) : plain_name(symbol);
    return {frame};
  }
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(unit, &files, nullptr);
  std::vector<Frame> frames;
  for (; !functions.empty(); functions.pop_back()) {
    Dwarf_Die& function = functions.back();
    frame.function = function_name(function);
    frame.inlined = dwarf_tag(&function) == DW_TAG_inlined_subroutine;
    frames.push_back(frame);
    // An inlined call gives the place in the function around it.
    frame.file =
        tidy_path(dwarf_filesrc(files, number(function, DW_AT_call_file), nullptr, nullptr), unit);
    frame.line = static_cast<int>(number(function, DW_AT_call_line));
  }
  return frames;
}

}  // namespace

bool is_workload_file(const std::string& file) {
  for (const char* system : {"/usr/include/", "/usr/lib/", "/usr/local/include/"}) {
    if (file.starts_with(system)) return false;
  }
  for (const char* library : {"include/stwlab/", "/include/c++/", "/lib/gcc/"}) {
    if (file.find(library) != std::string::npos) return false;
  }
  return !file.empty();
}

const std::vector<Frame>& Symbolizer::frames_at(std::uintptr_t address) {
  const auto [entry, added] = known_.try_emplace(address);
  if (added) entry->second = resolve(dwfl_addrmodule(unwinder_.session(), address), address);
  return entry->second;
}

// A function that has any check compares the stack pointer with the guard.
bool Symbolizer::has_checks_at(std::uintptr_t address) {
  const auto [entry, added] = checked_.try_emplace(address, true);
  if (!added) return entry->second;
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name = dwfl_module_addrinfo(dwfl_addrmodule(unwinder_.session(), address), address,
                                          &offset, &symbol, nullptr, nullptr, nullptr);
  // The cold part of a function has no entry of its own.
  if (name == nullptr || symbol.st_size == 0 || std::string_view(name).ends_with(".cold"))
    return true;
  const std::string_view code(reinterpret_cast<const char*>(address - offset), symbol.st_size);
  const std::string check = std::string(STW_GUARD_CHECK_OPCODE) + char{STW_GUARD_OFFSET};
  entry->second = code.find(check) != std::string_view::npos;
  return entry->second;
}

Backtrace Symbolizer::backtrace(const rt::StackSnapshot& snapshot) {
  Backtrace trace;
  std::optional<Frame> instrumented;  // the best there is without debug information
  std::size_t kept = 0;
  for (const std::uintptr_t address : unwinder_.addresses(snapshot)) {
    const bool in_module = rt::kind_of(address) == rt::CodeKind::kChecked;
    if (in_module && trace.frames.empty()) trace.has_checks = has_checks_at(address);
    const bool had_own = trace.own.has_value();
    for (const Frame& frame : frames_at(address)) {
      trace.frames.push_back(frame);
      if (!in_module) continue;
      if (!instrumented) instrumented = frame;
      if (!is_workload_file(frame.file)) continue;
      if (trace.own && !had_own) trace.inlined_in = frame.function;
      if (!trace.own) trace.own = frame;
      kept = trace.frames.size();
    }
  }
  // What lies outside the workload's outermost frame only starts goroutines.
  if (kept != 0) trace.frames.resize(kept);
  if (!trace.own) trace.own = instrumented;
  return trace;
}

// Reading debug information takes a while, and most runs have no late stop.
Backtrace backtrace_of(const rt::StackSnapshot& snapshot) {
  static Symbolizer symbolizer;
  return symbolizer.backtrace(snapshot);
}

}  // namespace stw::harness
