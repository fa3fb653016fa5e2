// Sites are added to code that is otherwise finished, so a loop is optimised as if it had none.
// Every cycle holds a jump backwards, and gets an instruction that does nothing, but whose last
// five bytes are a call of stw_site_check. One byte then makes the cycle pass that call.
//
// A short loop gains no instruction, since the nop comes before it. The site is its own jump:
//
//          0f 1f 84 e8 xx xx xx xx       nopl distance(%rax,%rbp,8)
//   head:  ...
//          75 yy                         jne head; when patched, yy leads to the e8
//
// A longer one runs the nop in each iteration. The site is the 84: a c0 there ends the nop.

#include "runtime/plugin/patch_sites.h"

#include "runtime/plugin/cycles.h"

// clang-format off
#include <cfgrtl.h>
#include <insn-config.h>
#include <recog.h>
// clang-format on

namespace stw::plugin {
namespace {

constexpr int kNopBytes = 8;
constexpr int kFarthestShortJump = 128;

// The labels of the current function that are to move behind their nops.
std::vector<std::pair<rtx_insn*, rtx_insn*>> hoisted;

std::string new_label() {
  static unsigned count = 0;
  return ".Lstw_site" + std::to_string(count++);
}

rtx_insn* emit_assembly(const std::string& text, rtx_insn* after, location_t where) {
  rtx assembly = gen_rtx_ASM_INPUT_loc(VOIDmode, ggc_strdup(text.c_str()), BUILTINS_LOCATION);
  return emit_insn_after_setloc(assembly, after, where);
}

std::string nop_named(const std::string& label) {
  return label + ": .byte 0x0f, 0x1f, 0x84, 0xe8; .long stw_site_check - . - 4";
}

// This is a PatchSite of runtime/mutator/patch_sites.h. The question mark puts it in the function's
// COMDAT group, to be dropped with that, and the R keeps a linker from collecting it as unused.
std::string table_entry(const std::string& byte, const std::string& idle, const std::string& active,
                        const std::string& must_fit_a_byte) {
  return ".pushsection stw_patch_sites, \"aR?\", @progbits; .balign 4; .long " + byte +
         " - .; .byte " + idle + ", " + active + ", " + must_fit_a_byte + ", 0; .popsection";
}

void make_nop_site(rtx_insn* after, location_t where) {
  const std::string nop = new_label();
  emit_assembly(nop_named(nop) + "; " + table_entry(nop + " + 2", "0x84", "0xc0", "0"), after,
                where);
}

void make_jump_site(rtx_insn* jump, const std::string& nop) {
  const std::string end = new_label();
  const std::string to_head =
      ".L" + std::to_string(CODE_LABEL_NUMBER(JUMP_LABEL(jump))) + " - " + end;
  const std::string to_call = nop + " + 3 - " + end;
  emit_assembly(end + ": " + table_entry(end + " - 1", to_head, to_call, "127 - (" + to_call + ")"),
                jump, INSN_LOCATION(jump));
}

bool calls_checked_function(basic_block block) {
  rtx_insn* instruction;
  FOR_BB_INSNS(block, instruction) {
    if (!CALL_P(instruction)) continue;
    rtx callee = XEXP(XEXP(get_call_rtx_from(instruction), 0), 0);
    if (SYMBOL_REF_P(callee) && starts_with_check(SYMBOL_REF_DECL(callee))) return true;
  }
  return false;
}

int frequency_of(profile_count count) { return count.to_frequency(cfun); }

// Hot jumps come first, so that a cold block which jumps back into a loop needs no site of its own.
std::vector<edge> backward_edges() {
  std::vector<edge> edges;
  Blocks earlier;
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) {
    earlier.insert(block);
    for (edge out : block->succs) {
      if (earlier.contains(out->dest)) edges.push_back(out);
    }
  }
  std::ranges::stable_sort(edges, std::greater(),
                           [](edge way) { return frequency_of(way->count()); });
  return edges;
}

// By the index of their target, so that the code does not depend on the compiler's own addresses.
using EdgesByTarget = std::map<int, std::vector<edge>>;

EdgesByTarget edges_to_poll() {
  Blocks checked;
  basic_block block;
  FOR_EACH_BB_FN(block, cfun) {
    if (calls_checked_function(block)) checked.insert(block);
  }
  std::set<edge> polled;
  EdgesByTarget by_target;
  for (edge back : backward_edges()) {
    if (!closes_unchecked_cycle(back, checked, polled)) continue;
    polled.insert(back);
    by_target[back->dest->index].push_back(back);
  }
  return by_target;
}

// GCC aligns a hot loop only if that takes little padding. Behind a nop it mostly would not, and
// the loop would seem to pay for the site what it pays for being badly placed.
std::string alignment_of(rtx_insn* label) {
  const int log = label_to_alignment(label).levels[0].log;
  return "; .p2align " + std::to_string(log);
}

// The length of assembly text cannot be known, but the plug-in's own is mostly empty.
int most_bytes(const char* text) { return *text == '\0' ? 0 : kFarthestShortJump; }

// GCC's lengths can be a prefix short, or miss what goes with a call. The assembler checks the sum.
int most_bytes(rtx_insn* instruction) {
  if (LABEL_P(instruction)) return (1 << label_to_alignment(instruction).levels[0].log) - 1;
  if (!active_insn_p(instruction)) return 0;
  if (rtx text = extract_asm_operands(PATTERN(instruction)))
    return most_bytes(ASM_OPERANDS_TEMPLATE(text));
  if (recog_memoized(instruction) < 0) return kFarthestShortJump;
  if (JUMP_P(instruction)) return 6;
  return get_attr_min_length(instruction) + (CALL_P(instruction) ? 12 : 1);
}

// `may_get_nop` has the first instruction of each block that may.
bool is_short_jump(edge back, const std::multiset<rtx_insn*>& may_get_nop) {
  rtx_insn* jump = BB_END(back->src);
  if ((back->flags & (EDGE_COMPLEX | EDGE_CROSSING)) != 0 || !JUMP_P(jump) || !onlyjump_p(jump) ||
      !(any_condjump_p(jump) || simplejump_p(jump)) || JUMP_LABEL(jump) != BB_HEAD(back->dest)) {
    return false;
  }
  std::size_t bytes = 0;
  std::set<rtx> passed;
  for (rtx_insn* at = BB_HEAD(back->dest); at != NEXT_INSN(jump); at = NEXT_INSN(at)) {
    passed.insert(at);
    const bool stays_inside = JUMP_P(at) && passed.contains(JUMP_LABEL(at)) && onlyjump_p(at);
    bytes += (stays_inside ? 2 : most_bytes(at)) + kNopBytes * may_get_nop.count(at);
    if (bytes > kFarthestShortJump) return false;
  }
  return true;
}

int frequency_of_sources(const std::vector<edge>& edges) {
  int sum = 0;
  for (edge back : edges) sum += frequency_of(back->src->count);
  return sum;
}

// A long jump's nop goes into the block that it leaves, so each that is found takes room there.
std::set<edge> short_jumps_among(const EdgesByTarget& targets) {
  std::multiset<rtx_insn*> may_get_nop;
  std::set<edge> short_jumps;
  for (const auto& [index, edges] : targets) {
    may_get_nop.insert(BB_HEAD(edges.front()->dest));
    // A nop in front of the target is run by whatever falls into that, which may be the hot path.
    edge falling = find_fallthru_edge(edges.front()->dest->preds);
    if (!falling || frequency_of(falling->count()) <= frequency_of_sources(edges)) {
      short_jumps.insert(edges.begin(), edges.end());
    }
  }
  const auto turns_out_long = [&](edge back) {
    if (is_short_jump(back, may_get_nop)) return false;
    may_get_nop.insert(BB_HEAD(back->src));
    return true;
  };
  while (std::erase_if(short_jumps, turns_out_long) != 0) continue;
  return short_jumps;
}

location_t line_of(edge back) {
  rtx_insn* instruction;
  FOR_BB_INSNS_REVERSE(back->src, instruction) {
    if (NONDEBUG_INSN_P(instruction) && INSN_HAS_LOCATION(instruction)) {
      return INSN_LOCATION(instruction);
    }
  }
  return DECL_SOURCE_LOCATION(cfun->decl);
}

void poll_jumps(const std::vector<edge>& edges, const std::set<edge>& short_jumps) {
  basic_block target = edges.front()->dest;
  const auto is_short = [&](edge back) { return short_jumps.contains(back); };
  const std::string nop = new_label();
  if (std::ranges::any_of(edges, is_short)) {
    rtx_insn* label = BB_HEAD(target);
    hoisted.emplace_back(
        label, emit_assembly(nop_named(nop) + alignment_of(label), label, line_of(edges.front())));
  } else if (edges.size() > 1 && frequency_of(target->count) <= 2 * frequency_of_sources(edges)) {
    // One site serves them all, as it does every case of an interpreter's switch.
    return make_nop_site(bb_note(target), line_of(edges.front()));
  }
  for (edge back : edges) {
    if (is_short(back)) {
      make_jump_site(BB_END(back->src), nop);
    } else {
      make_nop_site(bb_note(back->src), line_of(back));
    }
  }
}

// By now the flow graph no longer shows that a longjmp can come back to a setjmp.
void poll_after_setjmps() {
  for (rtx_insn* at = get_insns(); at; at = NEXT_INSN(at)) {
    if (CALL_P(at) && find_reg_note(at, REG_SETJMP, NULL_RTX)) make_nop_site(at, INSN_LOCATION(at));
  }
}

}  // namespace

void place_patch_sites() {
  if (TARGET_RED_ZONE) error("stwlab: patch sites need %<-mno-red-zone%>");
  const EdgesByTarget targets = edges_to_poll();
  const std::set<edge> short_jumps = short_jumps_among(targets);
  for (const auto& [index, edges] : targets) poll_jumps(edges, short_jumps);
  poll_after_setjmps();
}

void hoist_patch_sites() {
  for (const auto& [label, nop] : std::exchange(hoisted, {})) reorder_insns_nobb(label, label, nop);
}

}  // namespace stw::plugin
