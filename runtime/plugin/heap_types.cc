// A heap type is one that the program gives to stw::gc::make or make_array, or a class that is a
// base or a member of one. A raw pointer to any other type cannot lead into the heap, and stays
// usable. A void* can lead anywhere.
//
// One file may make a type to which another file's heap type points. To catch that, each file
// defines a symbol for each of its heap types and for each type that they point to. The two kinds
// share their names but not their COMDAT groups, so the linker reports a type that is both.

#include "runtime/plugin/heap_types.h"

#include "runtime/plugin/gcc.h"

namespace stw::plugin {
namespace {

struct RawPointer {
  tree made;   // The type that was given to make.
  tree field;  // Null if `made` is itself a pointer.
  tree target;
  location_t made_at;
};

bool is_named(tree declaration, const char* name) {
  return DECL_NAME(declaration) && id_equal(DECL_NAME(declaration), name);
}

// Whether `declaration` is directly in stw::`name`.
bool is_in_our_namespace(tree declaration, const char* name) {
  tree inner = CP_DECL_CONTEXT(declaration);
  if (TREE_CODE(inner) != NAMESPACE_DECL || !is_named(inner, name)) return false;
  tree outer = CP_DECL_CONTEXT(inner);
  return is_named(outer, "stw") && CP_DECL_CONTEXT(outer) == global_namespace;
}

bool is_allocator(tree function) {
  return (is_named(function, "make") || is_named(function, "make_array")) &&
         is_in_our_namespace(function, "gc") && TYPE_PTR_P(TREE_TYPE(TREE_TYPE(function)));
}

bool is_barriered_pointer(tree type) {
  return is_named(TYPE_MAIN_DECL(type), "Ptr") && is_in_our_namespace(TYPE_MAIN_DECL(type), "gc");
}

// Such as the insides of std::mutex and stw::Mutex, which keep their pointers to themselves.
bool is_plain_library_class(tree type) {
  tree declaration = TYPE_MAIN_DECL(type);
  return !TYPE_TEMPLATE_INFO(type) &&
         (DECL_IN_SYSTEM_HEADER(declaration) || is_in_our_namespace(declaration, "detail"));
}

// Without arrays, qualifiers and typedefs.
tree essence(tree type) {
  type = TYPE_MAIN_VARIANT(strip_array_types(type));
  if (IS_FAKE_BASE_TYPE(type)) type = TYPE_CONTEXT(type);
  return TYPE_CANONICAL(type) ? TYPE_MAIN_VARIANT(TYPE_CANONICAL(type)) : type;
}

struct ByAge {
  bool operator()(tree left, tree right) const { return TYPE_UID(left) < TYPE_UID(right); }
};
using Types = std::set<tree, ByAge>;

class Survey {
 public:
  void add_made(tree type, location_t where) {
    made_ = essence(type);
    made_at_ = where;
    visit(made_, NULL_TREE);
    heap_types.insert(made_);
  }

  Types heap_types;
  std::vector<RawPointer> raw_pointers;

 private:
  void visit(tree type, tree field) {
    if (INDIRECT_TYPE_P(type)) {
      raw_pointers.push_back({made_, field, essence(TREE_TYPE(type)), made_at_});
      return;
    }
    if (!CLASS_TYPE_P(type) || is_plain_library_class(type)) return;
    if (!heap_types.insert(type).second || is_barriered_pointer(type)) return;
    for (tree member = TYPE_FIELDS(type); member; member = DECL_CHAIN(member)) {
      if (TREE_CODE(member) == FIELD_DECL && !DECL_VIRTUAL_P(member)) {
        visit(essence(TREE_TYPE(member)), member);
      }
    }
  }

  tree made_ = NULL_TREE;
  location_t made_at_ = UNKNOWN_LOCATION;
};

void refuse(const RawPointer& pointer) {
  auto_diagnostic_group group;
  error_at(pointer.made_at,
           "stwlab: %qT is made on the heap and holds a raw pointer or reference to %qT, which "
           "would bypass the write barrier; use %<stw::gc::Ptr%>",
           pointer.made, pointer.target);
  if (pointer.field) inform(DECL_SOURCE_LOCATION(pointer.field), "it is %qD", pointer.field);
}

void define_for_linker(tree type, const std::string& role) {
  if (no_linkage_check(type, false)) return;
  if (OVERLOAD_TYPE_P(type) && !TREE_PUBLIC(TYPE_MAIN_DECL(type))) return;
  std::string name = type_as_string(type, TFF_CHASE_TYPEDEF);
  std::erase_if(name, [](char c) { return c == '"' || c == '\\' || c == '@'; });
  const std::string symbol = "\"stwlab: a heap object holds a raw pointer to the heap type " +
                             name + "; use stw::gc::Ptr\"";
  const std::string text = ".pushsection .rodata.stwlab,\"aG\",@progbits,stwlab." + role + "." +
                           mangle_type_string(type) + ",comdat\n.globl " + symbol + "\n.hidden " +
                           symbol + "\n" + symbol + ":\n.popsection";
  symtab->finalize_toplevel_asm(build_string(static_cast<unsigned>(text.size()), text.c_str()));
}

}  // namespace

void check_heap_types() {
  Survey survey;
  cgraph_node* function;
  FOR_EACH_FUNCTION(function) {
    if (!is_allocator(function->decl)) continue;
    const cgraph_edge* call = function->callers;
    survey.add_made(TREE_TYPE(TREE_TYPE(TREE_TYPE(function->decl))),
                    call ? gimple_location(call->call_stmt) : DECL_SOURCE_LOCATION(function->decl));
  }

  Types targets;
  for (const RawPointer& pointer : survey.raw_pointers) {
    if (VOID_TYPE_P(pointer.target) || survey.heap_types.contains(pointer.target)) {
      refuse(pointer);
    } else if (TREE_CODE(pointer.target) != FUNCTION_TYPE) {
      targets.insert(pointer.target);
    }
  }
  for (tree type : survey.heap_types) define_for_linker(type, "made");
  for (tree type : targets) define_for_linker(type, "pointed_to");
}

}  // namespace stw::plugin
