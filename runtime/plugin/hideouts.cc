#include "runtime/plugin/hideouts.h"

#include "runtime/plugin/heap_types.h"
#include "runtime/plugin/link_conflicts.h"
#include "runtime/plugin/statements.h"
#include "runtime/plugin/types.h"

#include <gimple-walk.h>

namespace stw::plugin {
namespace {

// A `const char*` is taken for the address of a string literal.
bool is_text(tree pointer) {
  return target_of(pointer) == char_type_node && TYPE_READONLY(TREE_TYPE(pointer));
}

// A stream's char* and void* members point to its own buffers.
bool is_stream_part(tree type) {
  const std::string_view name = standard_name(type);
  return name == "ios_base" || name.starts_with("basic_");
}

// Whether something of `type` can point to what this file makes. Its other pointers may lead to
// what another file makes, so they are left for the linker to check.
bool can_point_to_heap(tree type, Hideout hideout, location_t where) {
  const auto leads_to_heap = [&](tree part) {
    if (is_barriered_pointer(part)) return true;
    if (!POINTER_TYPE_P(part) || is_text(part) || !may_be_on_heap(target_of(part))) return false;
    if (is_heap_type(target_of(part))) return true;
    forbid_making(target_of(part), hideout, where);
    return false;
  };
  return has_part(type, leads_to_heap, is_stream_part);
}

// An object of a packed class may itself be at any address, whatever the offset of the member.
bool may_be_misaligned(tree member) {
  const unsigned word_bits = TYPE_ALIGN(ptr_type_node);
  if (TYPE_ALIGN(DECL_CONTEXT(member)) < word_bits) return true;
  tree offset = bit_position(member);
  return tree_fits_uhwi_p(offset) && tree_to_uhwi(offset) % word_bits != 0;
}

void check_member(tree member, location_t use) {
  if (DECL_IN_SYSTEM_HEADER(member) || !may_be_misaligned(member)) return;
  if (!can_point_to_heap(TREE_TYPE(member), Hideout::kPackedMember, DECL_SOURCE_LOCATION(member))) {
    return;
  }
  error_at(DECL_SOURCE_LOCATION(member),
           "stwlab: %qD is packed and can point to the heap, but a collector sees only aligned "
           "words; drop the packing, or align the member and its type to 8 bytes",
           member);
  inform(use, "it is used here");
}

tree collect_members(tree* node, int*, void* walk) {
  if (TREE_CODE(*node) == COMPONENT_REF) {
    auto* members = static_cast<std::vector<tree>*>(static_cast<walk_stmt_info*>(walk)->info);
    members->push_back(TREE_OPERAND(*node, 1));
  }
  return NULL_TREE;
}

std::vector<tree> members_named_in(gimple* statement) {
  std::vector<tree> members;
  walk_stmt_info walk = {};
  walk.info = &members;
  walk_gimple_op(statement, collect_members, &walk);
  return members;
}

}  // namespace

void refuse_thread_local_pointers() {
  varpool_node* node;
  FOR_EACH_VARIABLE(node) {
    tree variable = node->decl;
    if (!DECL_THREAD_LOCAL_P(variable) || is_in_standard_library(variable)) continue;
    const location_t where = DECL_SOURCE_LOCATION(variable);
    if (!can_point_to_heap(TREE_TYPE(variable), Hideout::kThreadLocal, where)) continue;
    error_at(where,
             "stwlab: %qD is thread-local and can point to the heap, but no collector scans it; "
             "use %<stw::gc::Root%>",
             variable);
  }
}

void refuse_packed_pointers() {
  std::set<tree> seen;
  for_each_program_statement([&](tree, gimple* statement) {
    for (tree member : members_named_in(statement)) {
      if (seen.insert(member).second) check_member(member, gimple_location(statement));
    }
  });
}

}  // namespace stw::plugin
