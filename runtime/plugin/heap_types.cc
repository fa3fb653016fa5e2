// A heap type is one that a pointer into the heap can point to: a type that the program gives to
// stw::gc::make or make_array, a class that is a base or a member of one, the type of a member
// whose address is taken, or what an array of numbers is cast to. A raw pointer to any other type
// stays usable. A void* can lead anywhere.
//
// One file may make a type to which another file's heap type points. To catch that, each file
// defines a symbol for each of its heap types and for each type that they point to. The two kinds
// share their names but not their COMDAT groups, so the linker reports a type that is both.

#include "runtime/plugin/heap_types.h"

#include "runtime/plugin/source.h"
#include "runtime/plugin/types.h"

namespace stw::plugin {
namespace {

// By TYPE_UID.
std::set<unsigned> known_heap_types;
// By DECL_UID.
std::set<unsigned> addressed_members;
// From a pointer to a number, to a pointer to something else. The casts keep the types from GCC's
// garbage collector only while they last, so these are TYPE_UIDs.
std::set<std::pair<unsigned, unsigned>> reinterpretations;

// For detail::HeapType<T, kScanned>::allocate, which make and make_array call, the two arguments.
tree heap_type_arguments(tree function) {
  tree owner = DECL_CONTEXT(function);
  const bool allocates = name_of(function) == "allocate" && owner && CLASS_TYPE_P(owner) &&
                         name_of(TYPE_MAIN_DECL(owner)) == "HeapType" &&
                         is_in_our_namespace(TYPE_MAIN_DECL(owner), "detail");
  return allocates ? CLASSTYPE_TI_ARGS(owner) : NULL_TREE;
}

// Where the program calls the function that calls `allocate`.
location_t place_of_use(const cgraph_node* allocate) {
  const cgraph_edge* call = allocate->callers ? allocate->callers->caller->callers : nullptr;
  return call && call->call_stmt ? gimple_location(call->call_stmt)
                                 : DECL_SOURCE_LOCATION(allocate->decl);
}

// Such as the insides of std::mutex and stw::Mutex, which keep their pointers to themselves.
bool is_plain_library_class(tree type) {
  tree declaration = TYPE_MAIN_DECL(type);
  return !TYPE_TEMPLATE_INFO(type) &&
         (DECL_IN_SYSTEM_HEADER(declaration) || is_in_our_namespace(declaration, "detail"));
}

// Another file may take the address of an array. Text is the exception, or no type could have both
// a name in a char array and one in a string literal.
bool may_be_pointed_to(tree member) {
  tree type = TREE_TYPE(member);
  return addressed_members.contains(DECL_UID(member)) ||
         (TREE_CODE(type) == ARRAY_TYPE && essence(type) != char_type_node);
}

bool gives_unscanned_memory(tree callee) {
  if (DECL_EXTERN_C_P(callee)) return name_of(callee).starts_with("mmap");
  return name_of(callee) == "make_array" && is_in_our_namespace(callee, "gc") &&
         ARITHMETIC_TYPE_P(TREE_TYPE(TREE_TYPE(TREE_TYPE(callee))));
}

void note_cast(tree cast) {
  tree source = without_casts(cast);
  if (tree callee = callee_of(source); callee && gives_unscanned_memory(callee) &&
                                       has_part(pointee_of(cast), is_barriered_pointer)) {
    error_at(cp_expr_loc_or_input_loc(source),
             "stwlab: %qT holds a %<Ptr%>, but no collector scans this memory from %qD; use "
             "%<stw::gc::make%>, %<new%> or %<malloc%>",
             pointee_of(cast), callee);
  }
  if (pointee_of(source) && !CLASS_TYPE_P(essence(pointee_of(source)))) {
    reinterpretations.emplace(TYPE_UID(essence(pointee_of(source))),
                              TYPE_UID(essence(pointee_of(cast))));
  }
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
      if (may_be_pointed_to(member)) heap_types.insert(essence(TREE_TYPE(member)));
      visit(made, essence(TREE_TYPE(member)), member, in_union || TREE_CODE(type) == UNION_TYPE);
    }
  }

  bool may_lead_into_heap(tree target) const {
    return heap_types.contains(target) || std::ranges::any_of(made_types, [&](tree source) {
             return reinterpretations.contains({TYPE_UID(source), TYPE_UID(target)});
           });
  }

  Types made_types;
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

// No collector scans a thread's own variables.
void refuse_thread_local_pointers(const Survey& survey) {
  const auto holds_object = [&](tree part) {
    return is_barriered_pointer(part) ||
           (INDIRECT_TYPE_P(part) && survey.may_lead_into_heap(essence(TREE_TYPE(part))) &&
            essence(TREE_TYPE(part)) != char_type_node);
  };
  varpool_node* variable;
  FOR_EACH_VARIABLE(variable) {
    tree declaration = variable->decl;
    if (!DECL_THREAD_LOCAL_P(declaration) || !has_part(TREE_TYPE(declaration), holds_object))
      continue;
    error_at(
        DECL_SOURCE_LOCATION(declaration),
        "stwlab: %qD is thread-local and can point to the heap, but no collector scans it; use "
        "%<stw::gc::Root%>",
        declaration);
  }
}

}  // namespace

void note_pointers_into_objects(tree function) {
  for_each_expression(function, [](tree expression) {
    if (CONVERT_EXPR_P(expression) && pointee_of(expression)) note_cast(expression);
    if (TREE_CODE(expression) != ADDR_EXPR) return;
    tree object = TREE_OPERAND(expression, 0);
    while (TREE_CODE(object) == ARRAY_REF || location_wrapper_p(object))
      object = TREE_OPERAND(object, 0);
    if (TREE_CODE(object) == COMPONENT_REF && DECL_P(TREE_OPERAND(object, 1))) {
      addressed_members.insert(DECL_UID(TREE_OPERAND(object, 1)));
    }
  });
}

bool has_heap_types() { return !known_heap_types.empty(); }

bool is_heap_type(tree type) { return known_heap_types.contains(TYPE_UID(type)); }

void check_heap_types() {
  Survey survey;
  cgraph_node* function;
  FOR_EACH_FUNCTION(function) {
    tree arguments = heap_type_arguments(function->decl);
    if (!arguments) continue;
    const Made made{essence(TREE_VEC_ELT(arguments, 0)),
                    integer_nonzerop(TREE_VEC_ELT(arguments, 1)), place_of_use(function)};
    survey.made_types.insert(made.type);
    survey.heap_types.insert(made.type);
    survey.visit(made, made.type, NULL_TREE, false);
  }

  refuse_thread_local_pointers(survey);

  for (tree type : survey.heap_types) known_heap_types.insert(TYPE_UID(type));

  Types targets;
  for (const RawPointer& pointer : survey.raw_pointers) {
    if (VOID_TYPE_P(pointer.target) || survey.may_lead_into_heap(pointer.target)) {
      refuse(pointer);
    } else if (TREE_CODE(pointer.target) != FUNCTION_TYPE) {
      targets.insert(pointer.target);
    }
  }
  for (tree type : survey.heap_types) define_for_linker(type, "made");
  for (tree type : targets) define_for_linker(type, "pointed_to");
}

}  // namespace stw::plugin
