#include "runtime/plugin/heap_types.h"

#include "runtime/plugin/casts.h"
#include "runtime/plugin/front_end.h"
#include "runtime/plugin/link_conflicts.h"
#include "runtime/plugin/types.h"

namespace stw::plugin {
namespace {

struct ByAge {
  bool operator()(tree left, tree right) const { return TYPE_UID(left) < TYPE_UID(right); }
};
using Types = std::set<tree, ByAge>;

// These outlive the pass that fills them, and GCC's garbage collector cannot see them. It spares
// the types all the same, since the table of template instances holds HeapType<T> to the end.
Types made_types;
// The made types, the classes inside them, and the types of their members that can be pointed to.
Types object_parts;

// For detail::HeapType<T, kScanned>::allocate, which make and make_array call, the two arguments.
tree heap_type_arguments(tree function) {
  tree owner = DECL_CONTEXT(function);
  const bool allocates = name_of(function) == "allocate" && owner && TYPE_P(owner) &&
                         class_name(owner) == "HeapType" && is_in_our_namespace(function, "detail");
  return allocates ? template_arguments(owner) : NULL_TREE;
}

// Where the program calls the function that calls `allocate`.
location_t place_of_use(const cgraph_node* allocate) {
  const cgraph_edge* call = allocate->callers ? allocate->callers->caller->callers : nullptr;
  return call && call->call_stmt ? gimple_location(call->call_stmt)
                                 : DECL_SOURCE_LOCATION(allocate->decl);
}

// Such as the insides of std::mutex and stw::Mutex, which keep their pointers to themselves.
bool is_plain_library_class(tree type) {
  tree declaration = TYPE_STUB_DECL(type);
  return !template_arguments(type) &&
         (DECL_IN_SYSTEM_HEADER(declaration) || is_in_our_namespace(declaration, "detail"));
}

// Any array counts, since another file may take its address. An array of char does not, or no type
// could have both a name in a char array and a pointer to a string literal.
bool may_be_pointed_to(tree member) {
  tree type = TREE_TYPE(member);
  return is_address_taken(member) ||
         (TREE_CODE(type) == ARRAY_TYPE && essence(type) != char_type_node);
}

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

void check_barriered_pointer(const Made& made, tree field, bool in_union) {
  if (made.scanned && !in_union) return;
  error_at(made.where,
           made.scanned ? "stwlab: %qT holds a %<Ptr%> in a union, where it can be overwritten "
                          "without the write barrier"
                        : "stwlab: %qT is declared pointer-free, but holds a %<Ptr%>",
           made.type);
  name_field(field);
}

// Goes through `type`, which is that of `field`, somewhere inside `made`. Adds the classes in it to
// object_parts, and its raw pointers to `raw_pointers`.
void survey(const Made& made, tree type, tree field, bool in_union,
            std::vector<RawPointer>& raw_pointers) {
  if (POINTER_TYPE_P(type)) raw_pointers.push_back({made, field, target_of(type)});
  if (!is_class(type) || is_plain_library_class(type)) return;
  object_parts.insert(type);
  if (is_barriered_pointer(type)) return check_barriered_pointer(made, field, in_union);
  for (tree member = TYPE_FIELDS(type); member; member = DECL_CHAIN(member)) {
    if (!is_data_member(member)) continue;
    if (may_be_pointed_to(member)) object_parts.insert(essence(TREE_TYPE(member)));
    survey(made, essence(TREE_TYPE(member)), member, in_union || TREE_CODE(type) == UNION_TYPE,
           raw_pointers);
  }
}

// A void* can lead anywhere. A raw pointer to any type that no file makes stays usable.
void check_raw_pointer(const RawPointer& pointer) {
  if (VOID_TYPE_P(pointer.target) || is_heap_type(pointer.target)) {
    error_at(pointer.holder.where,
             "stwlab: %qT is made on the heap and holds a raw pointer or reference to %qT, which "
             "would bypass the write barrier; use %<stw::gc::Ptr%>",
             pointer.holder.type, pointer.target);
    name_field(pointer.field);
  } else if (TREE_CODE(pointer.target) != FUNCTION_TYPE) {
    forbid_making(pointer.target, Hideout::kHeapObject, pointer.holder.where);
  }
}

}  // namespace

void check_heap_types() {
  std::vector<RawPointer> raw_pointers;
  cgraph_node* function;
  FOR_EACH_FUNCTION(function) {
    tree arguments = heap_type_arguments(function->decl);
    if (!arguments) continue;
    const Made made{.type = essence(TREE_VEC_ELT(arguments, 0)),
                    .scanned = integer_nonzerop(TREE_VEC_ELT(arguments, 1)),
                    .where = place_of_use(function)};
    made_types.insert(made.type);
    object_parts.insert(made.type);
    survey(made, made.type, NULL_TREE, false, raw_pointers);
  }
  for (const RawPointer& pointer : raw_pointers) check_raw_pointer(pointer);
  for (tree type : object_parts) declare_made(type);
}

bool has_heap_types() { return !made_types.empty(); }

bool is_made(tree type) { return made_types.contains(type); }

bool is_part_of_heap_object(tree type) { return object_parts.contains(type); }

bool is_heap_type(tree type) {
  if (VOID_TYPE_P(type)) return std::ranges::any_of(object_parts, is_erased);
  return object_parts.contains(type) || std::ranges::any_of(made_types, [type](tree made) {
           return is_reinterpreted(made, type);
         });
}

}  // namespace stw::plugin
