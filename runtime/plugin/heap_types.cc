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

// For detail::HeapType<T, kScanned>::allocate, which make and make_array call, the two arguments.
tree heap_type_arguments(tree function) {
  tree owner = DECL_CONTEXT(function);
  const bool allocates = is_named(function, "allocate") && owner && CLASS_TYPE_P(owner) &&
                         is_named(TYPE_MAIN_DECL(owner), "HeapType") &&
                         is_in_our_namespace(TYPE_MAIN_DECL(owner), "detail");
  return allocates ? CLASSTYPE_TI_ARGS(owner) : NULL_TREE;
}

// Where the program calls the function that calls `allocate`.
location_t place_of_use(const cgraph_node* allocate) {
  const cgraph_edge* call = allocate->callers ? allocate->callers->caller->callers : nullptr;
  return call && call->call_stmt ? gimple_location(call->call_stmt)
                                 : DECL_SOURCE_LOCATION(allocate->decl);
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

// A type that is given to make or make_array.
struct Made {
  tree type;
  bool scanned;
  location_t where;
};

struct RawPointer {
  Made holder;
  tree field;
  tree target;
};

void name_field(tree field) {
  if (field) inform(DECL_SOURCE_LOCATION(field), "it is %qD", field);
}

struct Survey {
  // Adds what is in `type`, which is that of `field`, somewhere inside `made`.
  void visit(const Made& made, tree type, tree field, bool in_union) {
    if (INDIRECT_TYPE_P(type)) raw_pointers.push_back({made, field, essence(TREE_TYPE(type))});
    if (!CLASS_TYPE_P(type) || is_plain_library_class(type)) return;
    heap_types.insert(type);
    if (is_barriered_pointer(type)) {
      if (made.scanned && !in_union) return;
      error_at(made.where,
               made.scanned ? "stwlab: %qT holds a %<Ptr%> in a union, where it can be overwritten "
                              "without the write barrier"
                            : "stwlab: %qT is declared pointer-free, but holds a %<Ptr%>",
               made.type);
      return name_field(field);
    }
    for (tree member = TYPE_FIELDS(type); member; member = DECL_CHAIN(member)) {
      if (TREE_CODE(member) != FIELD_DECL || DECL_VIRTUAL_P(member)) continue;
      visit(made, essence(TREE_TYPE(member)), member, in_union || TREE_CODE(type) == UNION_TYPE);
    }
  }

  Types heap_types;
  std::vector<RawPointer> raw_pointers;
};

void refuse(const RawPointer& pointer) {
  error_at(pointer.holder.where,
           "stwlab: %qT is made on the heap and holds a raw pointer or reference to %qT, which "
           "would bypass the write barrier; use %<stw::gc::Ptr%>",
           pointer.holder.type, pointer.target);
  name_field(pointer.field);
}

void define_for_linker(tree type, const std::string& role) {
  if (no_linkage_check(type, false)) return;
  if (OVERLOAD_TYPE_P(type) && !TREE_PUBLIC(TYPE_MAIN_DECL(type))) return;
  std::string name = type_as_string(type, TFF_CHASE_TYPEDEF);
  std::erase_if(name, [](char c) { return c == '"' || c == '\\' || c == '@'; });
  // Different types can print alike, such as two anonymous unions of one class.
  const std::string mangled = mangle_type_string(type);
  const std::string symbol = "\"stwlab: a heap object holds a raw pointer to the heap type " +
                             name + "; use stw::gc::Ptr (" + mangled + ")\"";
  const std::string text = ".pushsection .rodata.stwlab,\"aG\",@progbits,stwlab." + role + "." +
                           mangled + ",comdat\n.globl " + symbol + "\n.hidden " + symbol + "\n" +
                           symbol + ":\n.popsection";
  symtab->finalize_toplevel_asm(build_string(static_cast<unsigned>(text.size()), text.c_str()));
}

}  // namespace

void check_heap_types() {
  Survey survey;
  cgraph_node* function;
  FOR_EACH_FUNCTION(function) {
    tree arguments = heap_type_arguments(function->decl);
    if (!arguments) continue;
    const Made made{essence(TREE_VEC_ELT(arguments, 0)),
                    integer_nonzerop(TREE_VEC_ELT(arguments, 1)), place_of_use(function)};
    survey.heap_types.insert(made.type);
    survey.visit(made, made.type, NULL_TREE, false);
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
