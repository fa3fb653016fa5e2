// GCC may compute `a[i - first]` as `(a - first)[i]` and keep only `a - first`, which points
// outside the array. Many passes do such things, so this one undoes none of them. It runs after the
// last pass on GIMPLE, and adds an empty asm that reads `a` after the last use of what came from
// it. The passes on RTL must then keep `a` too.
//
// A *base* is a pointer as it entered the function: a parameter, or the result of a load or a call.
// A *derived* value is computed from bases by addition, and its *keepers* are those bases. Where
// paths with different keepers meet, a *shadow* PHI carries the keeper of the path that was taken.

#include "runtime/plugin/keep_alive.h"

#include "runtime/plugin/gcc.h"

namespace stw::plugin {
namespace {

// The most shadows that one PHI gets. Only a loop that adds a new pointer to one sum in every
// iteration would need more.
constexpr int kMostShadows = 4;
// In place of the number of a shadow, this stands for the SSA name itself.
constexpr int kItself = -1;

// The SSA name with this version, or one of the shadows of the PHI that defines it.
struct Keeper {
  bool operator<(const Keeper& other) const {
    return std::pair(version, shadow) < std::pair(other.version, other.shadow);
  }

  unsigned version;
  int shadow = kItself;
};
using Keepers = std::set<Keeper>;

enum class Role { kNumber, kBase, kDerived };

bool is_name(tree value) { return value && TREE_CODE(value) == SSA_NAME; }

bool fits_pointer(tree value) {
  tree type = TREE_TYPE(value);
  return POINTER_TYPE_P(type) || (INTEGRAL_TYPE_P(type) && TYPE_PRECISION(type) == POINTER_SIZE);
}

// The names from which the address of a memory reference is computed.
struct Address {
  explicit Address(tree reference) {
    for (; handled_component_p(reference); reference = TREE_OPERAND(reference, 0)) {
      if (TREE_CODE(reference) == ARRAY_REF && is_name(TREE_OPERAND(reference, 1))) indexed = true;
    }
    if (TREE_CODE(reference) == MEM_REF) {
      parts = {TREE_OPERAND(reference, 0)};
    } else if (TREE_CODE(reference) == TARGET_MEM_REF) {
      parts = {TMR_BASE(reference), TMR_INDEX(reference), TMR_INDEX2(reference)};
      indexed = indexed || TMR_INDEX(reference) || TMR_INDEX2(reference);
    }
    std::erase_if(parts, [](tree part) { return !is_name(part); });
  }

  std::vector<tree> parts;
  bool indexed = false;
};

// The values that a definition chooses among, or computes with. There are none for a load or a
// call.
struct Sources {
  explicit Sources(gimple* definition) {
    if (auto* phi = dyn_cast<gphi*>(definition)) {
      for (unsigned i = 0; i < gimple_phi_num_args(phi); ++i) add(gimple_phi_arg_def(phi, i));
    } else if (is_gimple_assign(definition)) {
      add_operands(definition);
    }
  }

  std::vector<tree> names;
  bool computes = false;

 private:
  void add(tree value) {
    if (is_name(value) && fits_pointer(value)) names.push_back(value);
  }

  void add_operands(gimple* assignment) {
    tree first = gimple_assign_rhs1(assignment);
    switch (gimple_assign_rhs_code(assignment)) {
      case SSA_NAME:
      CASE_CONVERT:
        return add(first);
      case COND_EXPR:
        add(gimple_assign_rhs2(assignment));
        return add(gimple_assign_rhs3(assignment));
      case MIN_EXPR:
      case MAX_EXPR: add(first); return add(gimple_assign_rhs2(assignment));
      case ADDR_EXPR:
        computes = true;
        names = Address(TREE_OPERAND(first, 0)).parts;
        return;
      case POINTER_PLUS_EXPR:
      case PLUS_EXPR:
      case MINUS_EXPR:
      case NEGATE_EXPR:
      case BIT_NOT_EXPR:
      case BIT_AND_EXPR:
      case BIT_IOR_EXPR:
        computes = true;
        add(first);
        return add(gimple_assign_rhs2(assignment));
      default: return;
    }
  }
};

// An atomic load, and a memcpy that GCC has folded, give a pointer as an integer.
bool may_be_pointer(tree name) {
  if (POINTER_TYPE_P(TREE_TYPE(name))) return true;
  gimple* definition = SSA_NAME_DEF_STMT(name);
  if (gimple_call_builtin_p(definition, BUILT_IN_NORMAL)) {
    const std::string_view callee = IDENTIFIER_POINTER(DECL_NAME(gimple_call_fndecl(definition)));
    if (callee.find("atomic") != callee.npos) return true;
  }
  if (gimple_assign_load_p(definition) && get_alias_set(gimple_assign_rhs1(definition)) == 0) {
    return true;
  }
  imm_use_iterator uses;
  use_operand_p use;
  FOR_EACH_IMM_USE_FAST(use, uses, name) {
    gimple* user = USE_STMT(use);
    if (gimple_assign_cast_p(user) && POINTER_TYPE_P(TREE_TYPE(gimple_assign_lhs(user))))
      return true;
  }
  return false;
}

basic_block block_of(Keeper keeper) {
  basic_block block = gimple_bb(SSA_NAME_DEF_STMT(ssa_name(keeper.version)));
  return block ? block : ENTRY_BLOCK_PTR_FOR_FN(cfun);
}

// Whether `keeper` is defined before every entry to `block`, and so needs no PHI there.
bool reaches_unchanged(Keeper keeper, basic_block block) {
  return block_of(keeper) != block && dominated_by_p(CDI_DOMINATORS, block, block_of(keeper));
}

class Derivations {
 public:
  Derivations() : roles_(num_ssa_names), keepers_(num_ssa_names) {
    Computed computed;
    unsigned version;
    tree name;
    FOR_EACH_SSA_NAME(version, name, cfun) {
      if (virtual_operand_p(name) || !fits_pointer(name) || !SSA_NAME_DEF_STMT(name)) continue;
      if (!SSA_NAME_IS_DEFAULT_DEF(name) && !gimple_bb(SSA_NAME_DEF_STMT(name))) continue;
      Sources sources(SSA_NAME_DEF_STMT(name));
      if (!sources.names.empty()) {
        computed.emplace_back(name, std::move(sources));
      } else if (may_be_pointer(name) && !ssa_undefined_value_p(name, false)) {
        roles_[version] = Role::kBase;
      }
    }
    // Roles only rise and sets only grow, so both of these end.
    repeat_until_stable(computed, &Derivations::update_role);
    repeat_until_stable(computed, &Derivations::update_keepers);
  }

  Role role(tree value) const {
    return is_name(value) ? roles_[SSA_NAME_VERSION(value)] : Role::kNumber;
  }

  Keepers keepers(tree value) const {
    if (role(value) == Role::kDerived) return keepers_[SSA_NAME_VERSION(value)];
    // GCC cannot lengthen the life of a name that crosses a longjmp or a computed goto.
    if (role(value) == Role::kNumber || SSA_NAME_OCCURS_IN_ABNORMAL_PHI(value)) return {};
    return {{SSA_NAME_VERSION(value)}};
  }

  // Creates the keeper if it is a shadow that nothing has needed so far.
  tree value_of(Keeper keeper) {
    if (keeper.shadow == kItself) return ssa_name(keeper.version);
    if (const auto made = shadows_.find(keeper); made != shadows_.end()) return made->second;
    auto* original = as_a<gphi*>(SSA_NAME_DEF_STMT(ssa_name(keeper.version)));
    tree result = make_ssa_name(ptr_type_node);
    shadows_[keeper] = result;
    gphi* shadow = create_phi_node(result, gimple_bb(original));
    for (unsigned i = 0; i < gimple_phi_num_args(original); ++i) {
      const std::vector<Keeper> carried = to_carry(original, i);
      edge entry = gimple_phi_arg_edge(original, i);
      tree value = keeper.shadow < std::ssize(carried) ? value_of(carried[keeper.shadow])
                                                       : null_pointer_node;
      add_phi_arg(shadow, as_pointer(value, entry), entry, UNKNOWN_LOCATION);
    }
    return result;
  }

 private:
  using Computed = std::vector<std::pair<tree, Sources>>;

  // `update` returns whether it has changed anything.
  void repeat_until_stable(const Computed& computed,
                           bool (Derivations::*update)(tree, const Sources&)) {
    bool changed = true;
    while (changed) {
      changed = false;
      for (const auto& [name, sources] : computed) {
        if ((this->*update)(name, sources)) changed = true;
      }
    }
  }

  static tree as_pointer(tree value, edge entry) {
    if (useless_type_conversion_p(ptr_type_node, TREE_TYPE(value))) return value;
    tree pointer = make_ssa_name(ptr_type_node);
    gsi_insert_on_edge(entry, gimple_build_assign(pointer, NOP_EXPR, value));
    return pointer;
  }

  bool update_role(tree name, const Sources& sources) {
    Role highest = Role::kNumber;
    for (tree source : sources.names) highest = std::max(highest, role(source));
    if (highest == Role::kBase && sources.computes) highest = Role::kDerived;
    if (role(name) == highest) return false;
    roles_[SSA_NAME_VERSION(name)] = highest;
    return true;
  }

  // The keepers of one argument that do not exist, or are no longer the same, after the PHI.
  std::vector<Keeper> to_carry(gphi* phi, unsigned argument) const {
    std::vector<Keeper> carried;
    for (const Keeper keeper : keepers(gimple_phi_arg_def(phi, argument))) {
      if (!reaches_unchanged(keeper, gimple_bb(phi))) carried.push_back(keeper);
    }
    return carried;
  }

  bool update_keepers(tree name, const Sources& sources) {
    if (role(name) != Role::kDerived) return false;
    Keepers& found = keepers_[SSA_NAME_VERSION(name)];
    const std::size_t before = found.size();
    auto* phi = dyn_cast<gphi*>(SSA_NAME_DEF_STMT(name));
    for (tree source : sources.names) {
      int shadows = 0;
      for (const Keeper keeper : keepers(source)) {
        if (!phi || reaches_unchanged(keeper, gimple_bb(phi))) {
          found.insert(keeper);
        } else if (shadows < kMostShadows && !bb_has_abnormal_pred(gimple_bb(phi))) {
          found.insert({SSA_NAME_VERSION(name), shadows});
          ++shadows;
        }
      }
    }
    return found.size() != before;
  }

  std::vector<Role> roles_;
  std::vector<Keepers> keepers_;
  std::map<Keeper, tree> shadows_;
};

// An empty asm that reads some keepers, and where it goes: just one of `before`, `after` and `on`
// is set.
struct Reminder {
  Keepers keepers;
  // It reads this value too, so that GCC cannot put off computing it until after the asm.
  tree computed_first = NULL_TREE;
  gimple* before = nullptr;
  gimple* after = nullptr;
  edge on = nullptr;
};

class Planner {
 public:
  explicit Planner(const Derivations& derivations) : derivations_(derivations) {
    basic_block block;
    FOR_EACH_BB_FN(block, cfun) {
      kept_later_.clear();
      for (auto at = gsi_last_bb(block); !gsi_end_p(at); gsi_prev(&at)) visit(gsi_stmt(at));
    }
    for (const auto& [loop, keepers] : kept_by_loop_) {
      for (edge exit : normal_exits(get_loop(cfun, loop))) {
        reminders.push_back({.keepers = keepers, .on = exit});
      }
    }
  }

  std::vector<Reminder> reminders;

 private:
  static std::vector<edge> normal_exits(const class loop* loop) {
    std::vector<edge> exits;
    for (edge exit : get_loop_exit_edges(loop)) {
      if (!(exit->flags & EDGE_COMPLEX)) exits.push_back(exit);
    }
    return exits;
  }

  void visit(gimple* statement) {
    if (is_gimple_debug(statement) || gimple_clobber_p(statement)) return;
    // Comparing addresses needs no object.
    if (is_a<gcond*>(statement)) return;
    const bool passes_on = !is_gimple_assign(statement) || gimple_store_p(statement);
    for (unsigned i = 0; i < gimple_num_ops(statement); ++i) {
      tree operand = gimple_op(statement, i);
      if (operand && TREE_CODE(operand) == TREE_LIST) operand = TREE_VALUE(operand);
      if (!operand) continue;
      if (!is_name(operand)) {
        visit_access(statement, Address(operand));
      } else if (passes_on && SSA_NAME_DEF_STMT(operand) != statement) {
        visit_escape(statement, operand);
      }
    }
  }

  void visit_access(gimple* statement, const Address& address) {
    Reminder reminder;
    for (tree part : address.parts) {
      if (address.indexed || derivations_.role(part) == Role::kDerived) {
        reminder.keepers.merge(derivations_.keepers(part));
      }
    }
    auto* call = dyn_cast<gcall*>(statement);
    if (stmt_ends_bb_p(statement) || (call && gimple_call_tail_p(call))) {
      reminder.before = statement;
      if (!address.parts.empty()) reminder.computed_first = address.parts.front();
    } else {
      reminder.after = statement;
      if (is_name(gimple_get_lhs(statement))) reminder.computed_first = gimple_get_lhs(statement);
    }
    plan(statement, std::move(reminder));
  }

  // An address that is stored, passed or returned is one that the source code made. So it points
  // into its object, and is a root itself once it has been computed.
  void visit_escape(gimple* statement, tree value) {
    if (derivations_.role(value) != Role::kDerived || is_one_step_from_base(value)) return;
    plan(statement,
         {.keepers = derivations_.keepers(value), .computed_first = value, .before = statement});
  }

  bool is_one_step_from_base(tree value) const {
    gimple* definition = SSA_NAME_DEF_STMT(value);
    if (!is_gimple_assign(definition)) return false;
    tree first = gimple_assign_rhs1(definition);
    if (TREE_CODE(first) == ADDR_EXPR) {
      const Address address(TREE_OPERAND(first, 0));
      return !address.indexed && derivations_.role(address.parts.front()) == Role::kBase;
    }
    return gimple_num_ops(definition) == 3 && derivations_.role(first) == Role::kBase &&
           TREE_CODE(gimple_assign_rhs2(definition)) == INTEGER_CST;
  }

  void plan(gimple* use, Reminder reminder) {
    std::erase_if(reminder.keepers, [&](Keeper keeper) {
      return keep_until_loop_ends(gimple_bb(use), keeper) || is_kept_later(reminder, keeper);
    });
    if (reminder.keepers.empty()) return;
    kept_later_.insert(reminder.keepers.begin(), reminder.keepers.end());
    reminders.push_back(std::move(reminder));
  }

  // A later reminder in the block covers a store or a call too. It may not cover a load, which GCC
  // can move down its block to its only use.
  bool is_kept_later(const Reminder& reminder, Keeper keeper) const {
    return kept_later_.contains(keeper) && reminder.after && gimple_vdef(reminder.after);
  }

  // A keeper from outside a loop is read at the loop's exits instead, which keeps it live all
  // through the loop at no cost to an iteration. Returns false if there is no such loop around
  // `use`.
  bool keep_until_loop_ends(basic_block use, Keeper keeper) {
    const class loop* outermost = nullptr;
    for (class loop* loop = use->loop_father;
         loop_outer(loop) && !flow_bb_inside_loop_p(loop, block_of(keeper));
         loop = loop_outer(loop)) {
      if (!normal_exits(loop).empty()) outermost = loop;
    }
    if (outermost) kept_by_loop_[outermost->num].insert(keeper);
    return outermost != nullptr;
  }

  const Derivations& derivations_;
  Keepers kept_later_;  // in the block that is being visited
  std::map<int, Keepers> kept_by_loop_;
};

void add_input(vec<tree, va_gc>*& inputs, const char* constraint, tree value) {
  tree text = build_string(static_cast<unsigned>(strlen(constraint) + 1), constraint);
  vec_safe_push(inputs, build_tree_list(build_tree_list(NULL_TREE, text), value));
}

void emit(const Reminder& reminder, tree keeper) {
  vec<tree, va_gc>* inputs = nullptr;
  // The constraint "g" allows a register or a stack slot, and a collector scans both.
  add_input(inputs, "g", keeper);
  if (tree value = reminder.computed_first) {
    const machine_mode mode = TYPE_MODE(TREE_TYPE(value));
    add_input(inputs, SCALAR_INT_MODE_P(mode) ? "g" : "X", value);
  }
  gasm* statement = gimple_build_asm_vec("", inputs, nullptr, nullptr, nullptr);
  gimple_asm_set_volatile(statement, true);
  if (reminder.on) return gsi_insert_on_edge(reminder.on, statement);
  gimple* neighbour = reminder.before ? reminder.before : reminder.after;
  gimple_set_location(statement, gimple_location(neighbour));
  gimple_stmt_iterator at = gsi_for_stmt(neighbour);
  if (reminder.before) {
    gsi_insert_before(&at, statement, GSI_SAME_STMT);
  } else {
    gsi_insert_after(&at, statement, GSI_SAME_STMT);
  }
}

}  // namespace

void keep_bases_alive() {
  loop_optimizer_init(AVOID_CFG_MODIFICATIONS | LOOPS_HAVE_RECORDED_EXITS);
  calculate_dominance_info(CDI_DOMINATORS);
  Derivations derivations;
  const Planner planner(derivations);
  for (const Reminder& reminder : planner.reminders) {
    for (const Keeper keeper : reminder.keepers) emit(reminder, derivations.value_of(keeper));
  }
  gsi_commit_edge_inserts();
  loop_optimizer_finalize();
  free_dominance_info(CDI_DOMINATORS);
}

}  // namespace stw::plugin
