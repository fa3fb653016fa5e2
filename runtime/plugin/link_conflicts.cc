// The linker keeps one copy of each COMDAT group. So any number of files may define a symbol in the
// same group, and it is a multiple definition only if another file defines it in another group.

#include "runtime/plugin/link_conflicts.h"

#include "runtime/plugin/front_end.h"

namespace stw::plugin {
namespace {

// Leaves out what the assembler or the linker would not take literally between quotes.
std::string quoted(std::string text) {
  std::erase_if(text, [](char c) { return c == '"' || c == '\\' || c == '@' || c == '\n'; });
  return '"' + text + '"';
}

// The linker prints the name of the section, so that names the line. An empty `group` puts the
// symbol in no group, where it conflicts with every other definition.
void define(const std::string& message, const std::string& group, location_t where) {
  static std::set<std::string> defined;
  if (!defined.insert(message).second) return;

  std::string section = ".rodata.stwlab";
  if (const expanded_location place = expand_location(where); place.file) {
    section += " " + std::string(lbasename(place.file)) + ":" + std::to_string(place.line);
  }
  const std::string flags =
      group.empty() ? "\"a\",@progbits" : "\"aG\",@progbits," + quoted(group) + ",comdat";
  const std::string symbol = quoted("stwlab: " + message);
  const std::string text = ".pushsection " + quoted(section) + "," + flags + "\n.globl " + symbol +
                           "\n.hidden " + symbol + "\n" + symbol + ":\n.popsection";
  symtab->finalize_toplevel_asm(build_string(static_cast<unsigned>(text.size()), text.c_str()));
}

std::string message_for(Hideout hideout, const std::string& type) {
  switch (hideout) {
    case Hideout::kHeapObject:
      return "a heap object holds a raw pointer to the heap type " + type + "; use stw::gc::Ptr";
    case Hideout::kThreadLocal:
      return "a thread-local variable points to the heap type " + type + "; use stw::gc::Root";
    case Hideout::kPackedMember:
      return "a packed member points to the heap type " + type + "; align it to 8 bytes";
  }
  gcc_unreachable();
}

void define_for_type(tree type, Hideout hideout, const std::string& role, location_t where) {
  const std::optional<SharedName> name = shared_name(type);
  if (!name) return;
  // Different types can print alike, such as two anonymous unions of one class.
  define(message_for(hideout, name->readable) + " (" + name->mangled + ")",
         "stwlab." + role + "." + name->mangled, where);
}

}  // namespace

void declare_made(tree type) {
  for (const Hideout hideout :
       {Hideout::kHeapObject, Hideout::kThreadLocal, Hideout::kPackedMember}) {
    define_for_type(type, hideout, "made", UNKNOWN_LOCATION);
  }
}

void forbid_making(tree type, Hideout hideout, location_t where) {
  define_for_type(type, hideout, "hidden" + std::to_string(static_cast<int>(hideout)), where);
}

void declare_heap_use(bool makes_objects, bool no_heap_elsewhere) {
  if (!makes_objects && !no_heap_elsewhere) return;
  // A file that both makes objects and promises must be the only one to do either.
  std::string group;
  if (!no_heap_elsewhere) group = "stwlab.makes_objects";
  if (!makes_objects) group = "stwlab.promises";
  define(
      "a file is compiled with no-heap-elsewhere, but another makes heap objects; drop that option",
      group, UNKNOWN_LOCATION);
}

}  // namespace stw::plugin
