// This file decides which statements need the barrier, and barrier.cc writes it.

#include "runtime/plugin/raw_stores.h"

#include "runtime/plugin/barrier.h"
#include "runtime/plugin/casts.h"
#include "runtime/plugin/disguises.h"
#include "runtime/plugin/heap_types.h"
#include "runtime/plugin/statements.h"
#include "runtime/plugin/types.h"

namespace stw::plugin {
namespace {

// The stores of a policy or a collector run in the middle of the runtime's own work.
bool extends_the_runtime() {
  return maybe_get_identifier("STW_POLICY") || maybe_get_identifier("STW_COLLECTOR");
}

// A variable that is named is a global, or is on this goroutine's own stack. A result and an object
// under construction hold nothing yet.
bool may_be_shared(tree place) {
  tree base = get_base_address(place);
  if (!base || TREE_CODE(base) != MEM_REF) return false;
  tree through = TREE_OPERAND(base, 0);
  if (TREE_CODE(through) == ADDR_EXPR || TREE_CODE(through) == RESULT_DECL) return false;
  return !DECL_CXX_CONSTRUCTOR_P(cfun->decl) || through != DECL_ARGUMENTS(cfun->decl);
}

// Such as the end of a std::vector. It points into the container's own block.
bool is_container_cursor(tree place) {
  if (TREE_CODE(place) != COMPONENT_REF || !POINTER_TYPE_P(TREE_TYPE(place))) return false;
  static const std::set<std::string_view> kOwners = {"_Vector_impl_data", "_Deque_impl_data",
                                                     "_Deque_iterator",   "_Bvector_impl_data",
                                                     "_Alloc_hider",      "basic_streambuf"};
  if (!kOwners.contains(standard_name(essence(DECL_CONTEXT(TREE_OPERAND(place, 1)))))) return false;
  // With an allocator of the program's own, that block may be a heap array.
  tree element = target_of(TREE_TYPE(place));
  return is_number(element) || !is_heap_type(element);
}

// The address from which `address` is computed by adding an offset, or null.
tree address_before_offset(tree address) {
  const gassign* assignment = assignment_of(address);
  const bool adds = assignment && gimple_assign_rhs_code(assignment) == POINTER_PLUS_EXPR;
  return adds ? gimple_assign_rhs1(assignment) : NULL_TREE;
}

// Whether `address` leads into an array or a member whose declared type shows what it holds, or
// into what a library function returned, such as the data() of a std::string.
bool has_known_origin(tree address) {
  if (TREE_CODE(address) == ADDR_EXPR) return true;
  if (const gassign* assignment = assignment_of(address)) {
    return gimple_assign_rhs_code(assignment) == ADDR_EXPR;
  }
  if (TREE_CODE(address) != SSA_NAME) return false;
  const auto* call = safe_dyn_cast<gcall*>(SSA_NAME_DEF_STMT(address));
  return call && gimple_call_fndecl(call) && is_in_standard_library(gimple_call_fndecl(call));
}

bool calls_any(const gimple* statement, std::initializer_list<built_in_function> functions) {
  return std::ranges::any_of(functions, [statement](built_in_function function) {
    return gimple_call_builtin_p(statement, function);
  });
}

class RawStores : public gimple_opt_pass {
 public:
  explicit RawStores(bool no_heap_elsewhere)
      : gimple_opt_pass({GIMPLE_PASS, "stwraw", OPTGROUP_NONE, TV_NONE, PROP_cfg, 0, 0, 0, 0}, g),
        no_heap_elsewhere_(no_heap_elsewhere) {}

  bool gate(function* current) override {
    return (has_heap_types() || has_heap_elsewhere()) && !is_our_internal(current->decl);
  }

  unsigned execute(function* current) override {
    std::vector<std::pair<gimple*, Overwrite>> overwrites;
    for_each_statement(current, [&](gimple* statement) {
      if (const auto kind = classify(statement)) overwrites.emplace_back(statement, *kind);
    });
    if (overwrites.empty()) return 0;
    free_dominance_info(CDI_DOMINATORS);
    for (const auto& [statement, kind] : overwrites) add_barrier(statement, kind);
    cgraph_edge::rebuild_edges();
    return 0;
  }

 private:
  bool has_heap_elsewhere() const { return !no_heap_elsewhere_ && !extends_the_runtime(); }

  bool may_be_heap_address(tree scalar) const {
    if (!POINTER_TYPE_P(scalar)) {
      return keeps_addresses_in_integers() && TREE_CODE(scalar) == INTEGER_TYPE &&
             TYPE_PRECISION(scalar) == POINTER_SIZE;
    }
    tree target = target_of(scalar);
    if (VOID_TYPE_P(target) || is_heap_type(target)) return true;
    return has_heap_elsewhere() && may_be_on_heap(target);
  }

  // A class that has a Ptr is assigned member by member, so it never comes here as a whole.
  bool holds_heap_address(tree whole) const {
    return has_part(whole, [this](tree part) { return may_be_heap_address(part); }) &&
           !has_part(whole, is_barriered_pointer);
  }

  // GCC may have moved a cast to void* ahead of the arithmetic that gives the address.
  bool points_to_heap_address(tree address) const {
    for (; address; address = address_before_offset(address)) {
      if (holds_heap_address(TREE_TYPE(TREE_TYPE(address)))) return true;
    }
    return false;
  }

  // Whether `address` hides the type of what it points to, which may then be a pointer or a Ptr.
  // The standard library copies bytes only for a type that it knows.
  bool is_untyped(tree address) const {
    if (is_in_standard_library(cfun->decl)) return false;
    while (tree earlier = address_before_offset(address)) address = earlier;
    if (has_known_origin(address)) return false;
    tree target = target_of(TREE_TYPE(address));
    if (VOID_TYPE_P(target)) return true;
    return is_byte(target) && (has_heap_elsewhere() || views_pointers_as_bytes());
  }

  bool store_needs_barrier(tree place) const {
    if (!may_be_shared(place) || is_container_cursor(place)) return false;
    const HOST_WIDE_INT bytes = int_size_in_bytes(TREE_TYPE(place));
    if (bytes < POINTER_SIZE_UNITS) return false;
    if (holds_heap_address(TREE_TYPE(place))) return true;
    // A short memcpy or memset may have become a store by now, of a type that can alias any other.
    // Its second operand carries that type even where aliasing rules are turned off.
    if (TREE_CODE(place) != MEM_REF) return false;
    tree access = TREE_TYPE(TREE_OPERAND(place, 1));
    if (!TYPE_REF_CAN_ALIAS_ALL(access) && !is_byte(TREE_TYPE(access))) return false;
    return points_to_heap_address(TREE_OPERAND(place, 0)) || is_untyped(TREE_OPERAND(place, 0));
  }

  std::optional<Overwrite> classify_copy(const gimple* call) const {
    tree target = gimple_call_arg(call, 0);
    tree bytes = gimple_call_arg(call, 2);
    if (tree_fits_shwi_p(bytes) && tree_to_shwi(bytes) < POINTER_SIZE_UNITS) return std::nullopt;
    if (points_to_heap_address(target)) return Overwrite::kBytes;
    if (!is_untyped(target)) return std::nullopt;
    return calls_any(call, {BUILT_IN_MEMMOVE}) ? Overwrite::kUntypedMove : Overwrite::kBytes;
  }

  std::optional<Overwrite> classify_atomic(const gimple* call) const {
    const bool stores = calls_any(call, {BUILT_IN_ATOMIC_STORE_8});
    const bool exchanges =
        calls_any(call, {BUILT_IN_ATOMIC_EXCHANGE_8, BUILT_IN_SYNC_LOCK_TEST_AND_SET_8});
    const bool compares =
        calls_any(call, {BUILT_IN_ATOMIC_COMPARE_EXCHANGE_8, BUILT_IN_SYNC_BOOL_COMPARE_AND_SWAP_8,
                         BUILT_IN_SYNC_VAL_COMPARE_AND_SWAP_8});
    if (!stores && !exchanges && !compares) return std::nullopt;
    tree target = gimple_call_arg(call, 0);
    if (TREE_CODE(target) == ADDR_EXPR && !may_be_shared(TREE_OPERAND(target, 0))) {
      return std::nullopt;
    }
    if (!points_to_heap_address(target)) return std::nullopt;
    if (compares) return Overwrite::kCompareExchange;
    return stores ? Overwrite::kAtomicStore : Overwrite::kExchange;
  }

  std::optional<Overwrite> classify(const gimple* statement) const {
    if (gimple_clobber_p(statement)) return std::nullopt;
    if (calls_any(statement,
                  {BUILT_IN_MEMCPY, BUILT_IN_MEMPCPY, BUILT_IN_MEMMOVE, BUILT_IN_MEMSET})) {
      return classify_copy(statement);
    }
    if (const auto atomic = classify_atomic(statement)) return atomic;
    tree place = gimple_get_lhs(statement);
    if (place && store_needs_barrier(place)) return Overwrite::kAssignment;
    return std::nullopt;
  }

  bool no_heap_elsewhere_;
};

}  // namespace

opt_pass* make_raw_stores_pass(bool no_heap_elsewhere) { return new RawStores(no_heap_elsewhere); }

}  // namespace stw::plugin
