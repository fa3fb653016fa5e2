// The patch sites of the loaded code, and the second mapping through which they are rewritten.
//
// The pages that hold an object's sites are copied to an anonymous file, which is mapped over them
// for execution and elsewhere for writing. docs/mechanisms.md says what this relies on.
#pragma once

#include <stwlab/detail/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace stw::rt {

// One byte of code with two values, both of which are right there. runtime/plugin/patch_sites.cc
// makes the table.
struct PatchSite {
  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(this) + distance; }

  std::int32_t distance;
  unsigned char idle;
  unsigned char active;
};

// For static constructors, which run under the loader's lock.
void register_patch_sites(std::span<const PatchSite> table);

// Patches the sites that are not patched yet, and asks `is_enough` now and then whether to go on.
// Returns how many are patched.
std::size_t patch_sites_until(detail::FunctionRef<bool()> is_enough);

// Whether this is code that the process no longer maps from its own file.
bool is_remapped_text(std::uintptr_t address);

}  // namespace stw::rt
