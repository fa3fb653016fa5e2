// The roots of a stopped world, in parts that several threads can share out.
#pragma once

#include <stwlab/runtime/collector_support.h>

#include <cstddef>

// For a function that reads memory as plain words, whatever it holds and whoever is writing it.
#define STW_CONSERVATIVE __attribute__((no_sanitize("address", "thread")))

namespace stw::gc {

std::size_t root_parts();
void visit_root_part(const rt::WorldStop& stop, std::size_t part, rt::RangeVisitor visit);

}  // namespace stw::gc
