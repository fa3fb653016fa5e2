#include "runtime/plugin/disguises.h"

#include "runtime/plugin/heap_types.h"
#include "runtime/plugin/integer_flow.h"
#include "runtime/plugin/types.h"

namespace stw::plugin {
namespace {

bool addresses_in_memory = false;

using Places = std::set<tree>;
using End = tree Flow::*;

// The places to which `casts` lead, along flows that are followed from `tail` to `head`.
Places reach(const std::vector<Flow>& casts, const std::vector<Flow>& flows, End tail, End head) {
  std::multimap<tree, tree> next;
  for (const Flow& flow : flows) next.emplace(flow.*tail, flow.*head);
  std::vector<tree> pending;
  pending.reserve(casts.size());
  for (const Flow& cast : casts) pending.push_back(cast.*head);

  Places reached;
  while (!pending.empty()) {
    tree place = pending.back();
    pending.pop_back();
    if (!reached.insert(place).second) continue;
    const auto [first, last] = next.equal_range(place);
    for (auto step = first; step != last; ++step) pending.push_back(step->second);
  }
  return reached;
}

// The steps on some way from a pointer, through numbers, back to a pointer.
std::vector<Flow> round_trips(const IntegerFlows& all) {
  const Places from_pointer = reach(all.from_pointers, all.flows, &Flow::from, &Flow::to);
  const Places to_pointer = reach(all.to_pointers, all.flows, &Flow::to, &Flow::from);
  std::vector<Flow> steps;
  for (const Flow& cast : all.from_pointers) {
    if (to_pointer.contains(cast.to)) steps.push_back(cast);
  }
  for (const Flow& flow : all.flows) {
    if (from_pointer.contains(flow.from) && to_pointer.contains(flow.to)) steps.push_back(flow);
  }
  return steps;
}

bool is_on_heap(tree place) {
  if (TYPE_P(place)) return is_made(place);
  return TREE_CODE(place) == FIELD_DECL && is_part_of_heap_object(essence(DECL_CONTEXT(place)));
}

bool can_be_pointed_to(tree place) {
  return TYPE_P(place) || TREE_CODE(place) == FIELD_DECL ||
         (VAR_P(place) && TREE_ADDRESSABLE(place));
}

void refuse_disguise(const Flow& step) {
  error_at(step.where,
           "stwlab: a heap pointer is kept in a form that no collector recognises (shifted, "
           "narrowed, xor-ed or with high bits set); keep the whole address, with any tag in its "
           "low four bits or in another member, or keep an index into an array");
}

void refuse_heap_integer(const Flow& step) {
  error_at(step.where,
           "stwlab: a heap pointer is stored as a number in a heap object, which would bypass the "
           "write barrier; use %<stw::gc::Ptr%>, and for a tagged address %<Ptr<char>%>");
  if (DECL_P(step.to)) inform(DECL_SOURCE_LOCATION(step.to), "it is %qD", step.to);
}

}  // namespace

void check_addresses_in_integers() {
  if (!has_heap_types()) return;
  // One line may take several steps, and gets one error.
  std::set<std::pair<std::string, int>> refused_lines;
  const auto is_new_line = [&](location_t where) {
    const expanded_location line = expand_location(where);
    return refused_lines.emplace(line.file ? line.file : "", line.line).second;
  };
  for (const Flow& step : round_trips(trace_integers())) {
    if (can_be_pointed_to(step.to)) addresses_in_memory = true;
    if (step.disguises) {
      if (is_new_line(step.where)) refuse_disguise(step);
    } else if (is_on_heap(step.to)) {
      if (is_new_line(step.where)) refuse_heap_integer(step);
    }
  }
}

bool keeps_addresses_in_integers() { return addresses_in_memory; }

}  // namespace stw::plugin
