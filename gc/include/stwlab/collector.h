// All that a collector needs. docs/add-a-collector.md walks through two examples.
//
//   collector/interface.h    Collector, with the contract of every hook
//   collector/mark_sweep.h   MarkSweep: our heap and marker, for a collector with a new cycle
//   collector/pacer.h        when a collection is due
//   collector/roots.h        where the program keeps pointers to the heap
//   collector/verifier.h     the checking mode, for a collector with a heap of its own
//   runtime/collector_support.h   stopping the world, and the runtime's other services
#pragma once

#include <stwlab/collector/interface.h>
#include <stwlab/collector/mark_sweep.h>
#include <stwlab/collector/roots.h>
#include <stwlab/collector/verifier.h>
#include <stwlab/goroutine.h>

#include <string_view>
#include <type_traits>

namespace stw::detail {

using MakeCollector = gc::Collector* (*)(const gc::HeapSettings&);

// Returns true, so that it can initialise a variable.
bool register_collector(std::string_view name, std::string_view description, MakeCollector make,
                        bool may_need_write_barrier);

template <class Class>
gc::Collector* make_collector(const gc::HeapSettings& settings) {
  return new Class(settings);
}

// Tells without making a collector, which only the process of a run may do.
template <class Class>
concept InheritsNoWriteBarrier =
    std::is_same_v<decltype(&Class::needs_write_barrier), bool (gc::Collector::*)() const>;

// A name stands in lists on the command line, beside the paths of files.
constexpr bool is_collector_name(std::string_view name) {
  constexpr std::string_view kAllowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
  return !name.empty() && name.front() != '-' && name.find_first_not_of(kAllowed) == name.npos;
}

}  // namespace stw::detail

// At namespace scope. When the object that holds it is loaded, `Class` is appended to
// stw::collectors(), and Config::gc can choose it by `name`. That has to be before stw::run, and
// the object has to stay loaded. `Class` is constructed from a const HeapSettings&.
#define STW_COLLECTOR(Class, name, description)                                                  \
  static_assert(::stw::detail::is_collector_name(name),                                          \
                "a collector's name is made of letters, digits, '_' and, after the first, "      \
                "'-'");                                                                          \
  [[maybe_unused]] static const bool STW_COLLECTOR_VARIABLE(__COUNTER__) =                       \
      ::stw::detail::register_collector(name, description, ::stw::detail::make_collector<Class>, \
                                        !::stw::detail::InheritsNoWriteBarrier<Class>)

// Two steps, so that __COUNTER__ is expanded before it is pasted.
#define STW_COLLECTOR_VARIABLE(number) STW_COLLECTOR_PASTE(number)
#define STW_COLLECTOR_PASTE(number) stw_collector_##number
