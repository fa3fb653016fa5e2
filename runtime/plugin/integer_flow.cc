#include "runtime/plugin/integer_flow.h"

#include "runtime/plugin/heap_types.h"
#include "runtime/plugin/statements.h"
#include "runtime/plugin/types.h"

namespace stw::plugin {
namespace {

// Heap objects are aligned to this, so a smaller tag leaves the address inside its object.
constexpr unsigned HOST_WIDE_INT kSmallestObjectBytes = 16;

// An atomic built-in, or a member of the standard library such as std::atomic's load or
// std::array's operator[]. It is taken to read and write what its first argument points to.
bool is_accessor_call(const gimple* statement) {
  tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
  if (!callee || gimple_call_num_args(statement) == 0) return false;
  if (!POINTER_TYPE_P(TREE_TYPE(gimple_call_arg(statement, 0)))) return false;
  return name_of(callee).starts_with("__atomic_") || name_of(callee).starts_with("__sync_") ||
         (TREE_CODE(TREE_TYPE(callee)) == METHOD_TYPE && is_in_standard_library(callee));
}

tree place_of(tree operand);

tree place_behind(tree address) {
  if (TREE_CODE(address) == ADDR_EXPR) return place_of(TREE_OPERAND(address, 0));
  if (const gassign* assignment = assignment_of(address)) {
    const tree_code code = gimple_assign_rhs_code(assignment);
    if (code == ADDR_EXPR || code == POINTER_PLUS_EXPR) {
      return place_behind(gimple_assign_rhs1(assignment));
    }
  } else if (TREE_CODE(address) == SSA_NAME && is_accessor_call(SSA_NAME_DEF_STMT(address))) {
    return place_behind(gimple_call_arg(SSA_NAME_DEF_STMT(address), 0));
  }
  // References are mostly to locals, so they are kept apart from the elements of arrays.
  tree target = target_of(TREE_TYPE(address));
  return TREE_CODE(TREE_TYPE(address)) == REFERENCE_TYPE ? build_reference_type(target) : target;
}

// Null for a constant. The members of a library's class count as the object that holds them.
tree place_of(tree operand) {
  for (; handled_component_p(operand); operand = TREE_OPERAND(operand, 0)) {
    if (TREE_CODE(operand) == COMPONENT_REF && !is_in_standard_library(TREE_OPERAND(operand, 1))) {
      return TREE_OPERAND(operand, 1);
    }
  }
  if (TREE_CODE(operand) == MEM_REF) return place_behind(TREE_OPERAND(operand, 0));
  return DECL_P(operand) || TREE_CODE(operand) == SSA_NAME ? operand : NULL_TREE;
}

bool has_number(tree operand) { return operand && is_number(TREE_TYPE(operand)); }

bool points_to_heap_type(tree operand) {
  return POINTER_TYPE_P(TREE_TYPE(operand)) && is_heap_type(target_of(TREE_TYPE(operand)));
}

bool is_narrower_than_address(tree operand) {
  return INTEGRAL_TYPE_P(TREE_TYPE(operand)) && TYPE_PRECISION(TREE_TYPE(operand)) < POINTER_SIZE;
}

std::optional<unsigned HOST_WIDE_INT> constant_bits(tree operand) {
  if (TREE_CODE(operand) != INTEGER_CST) return std::nullopt;
  return TREE_INT_CST_LOW(operand);
}

class Tracer {
 public:
  void visit(tree function, gimple* statement) {
    where_ = gimple_location(statement);
    if (const auto* assignment = dyn_cast<gassign*>(statement)) {
      visit_assignment(assignment);
    } else if (const auto* call = dyn_cast<gcall*>(statement)) {
      visit_call(call);
    } else if (const auto* exit = dyn_cast<greturn*>(statement)) {
      add(gimple_return_retval(exit), function);
    }
  }

  IntegerFlows found;

 private:
  void add(tree value, tree to, bool disguises = false) {
    tree from = has_number(value) ? place_of(value) : NULL_TREE;
    if (from && to) found.flows.push_back({from, to, disguises, where_});
  }

  void visit_conversion(tree from, tree to) {
    if (points_to_heap_type(from) && has_number(to)) {
      found.from_pointers.push_back(
          {NULL_TREE, place_of(to), is_narrower_than_address(to), where_});
    } else if (has_number(from) && points_to_heap_type(to)) {
      if (tree place = place_of(from))
        found.to_pointers.push_back({place, NULL_TREE, false, where_});
    } else if (has_number(to)) {
      add(from, place_of(to), is_narrower_than_address(to) && !is_narrower_than_address(from));
    }
  }

  // A mask keeps either an address, or a few low bits of it such as a tag. One that clears the top
  // bit shows that the number had something above the address.
  void visit_mask(tree value, tree mask, tree to) {
    const auto bits = constant_bits(mask);
    if (bits && *bits <= UINT16_MAX) return;
    add(value, to, bits && *bits <= INT64_MAX);
    add(mask, to);
  }

  void visit_assignment(const gassign* assignment) {
    tree result = gimple_assign_lhs(assignment);
    tree first = gimple_assign_rhs1(assignment);
    const tree_code code = gimple_assign_rhs_code(assignment);
    if (code == VIEW_CONVERT_EXPR) return visit_conversion(TREE_OPERAND(first, 0), result);
    if (CONVERT_EXPR_CODE_P(code)) return visit_conversion(first, result);
    if (!has_number(result)) return;
    tree to = place_of(result);
    if (gimple_assign_single_p(assignment)) return add(first, to);

    tree second = gimple_assign_rhs2(assignment);
    switch (code) {
      case BIT_AND_EXPR: return visit_mask(first, second, to);
      case BIT_XOR_EXPR: {
        const bool flips_tag = constant_bits(second).value_or(UINT64_MAX) < kSmallestObjectBytes;
        add(first, to, !flips_tag);
        return add(second, to, !flips_tag);
      }
      case LSHIFT_EXPR:
      case RSHIFT_EXPR:
      case LROTATE_EXPR:
      case RROTATE_EXPR: return add(first, to, true);
      case BIT_IOR_EXPR:
      case PLUS_EXPR:
      case MIN_EXPR:
      case MAX_EXPR: add(first, to); return add(second, to);
      // These also round an address to an alignment.
      case MINUS_EXPR:
      case MULT_EXPR:
      case TRUNC_DIV_EXPR: return add(first, to);
      default: return;
    }
  }

  void visit_call(const gcall* call) {
    tree result = gimple_call_lhs(call);
    const unsigned count = gimple_call_num_args(call);
    tree source = NULL_TREE;
    if (is_accessor_call(call)) {
      source = place_behind(gimple_call_arg(call, 0));
      for (unsigned i = 1; i < count; ++i) add(gimple_call_arg(call, i), source);
    } else if (tree callee = gimple_call_fndecl(call)) {
      // One variant of a constructor is often an alias of another.
      cgraph_node* node = cgraph_node::get(callee);
      source = node ? node->ultimate_alias_target()->decl : callee;
      tree parameter = DECL_ARGUMENTS(source);
      for (unsigned i = 0; i < count && parameter; ++i, parameter = DECL_CHAIN(parameter)) {
        add(gimple_call_arg(call, i), parameter);
      }
    }
    if (source && has_number(result))
      found.flows.push_back({source, place_of(result), false, where_});
  }

  location_t where_ = UNKNOWN_LOCATION;
};

}  // namespace

IntegerFlows trace_integers() {
  Tracer tracer;
  for_each_program_statement(
      [&](tree function, gimple* statement) { tracer.visit(function, statement); });
  return std::move(tracer.found);
}

}  // namespace stw::plugin
