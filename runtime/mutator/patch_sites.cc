#include "runtime/mutator/patch_sites.h"

#include <pthread.h>
#include <stwlab/policy.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <string>
#include <system_error>

#include "runtime/base/ending.h"
#include "runtime/mutator/code_map.h"
#include "runtime/platform/text_mirror.h"

namespace stw::rt {
namespace {

// About as many as can be patched while a mutator answers its tripped guard.
constexpr std::size_t kSitesPerLook = 64;

struct SitesOfObject {
  void write(std::size_t first, std::size_t count, unsigned char PatchSite::* value) const {
    const std::uintptr_t distance = mirror->distance();
    for (const PatchSite& site : table.subspan(first, count)) {
      *reinterpret_cast<volatile unsigned char*>(site.address() + distance) = site.*value;
    }
  }

  std::span<const PatchSite> table;
  std::optional<TextMirror> mirror;
  std::atomic<bool> claimed;  // by whoever makes the mirror
  std::atomic<bool> ready;    // publishes `mirror`
  std::size_t patched = 0;    // so many of the first sites
};

constinit std::array<SitesOfObject, kMaxCheckedObjects> objects{};
std::atomic<std::size_t> object_count;
std::atomic<std::size_t> site_count;
// Empty until a policy asks for patching, and again in the child of a fork.
std::atomic<const Patching*> wanted;

std::span<SitesOfObject> loaded() { return {objects.data(), object_count.load()}; }

// The policy and the loader may both get here at once, for the same object.
void make_writable(SitesOfObject& object, Patching need) try {
  if (object.claimed.exchange(true)) return;
  const auto [first, last] = std::ranges::minmax_element(object.table, {}, &PatchSite::address);
  object.mirror.emplace(first->address(), last->address() + 1);
  // This changes nothing, but takes the page faults that the first stop would have had to.
  object.write(0, object.table.size(), &PatchSite::idle);
  object.ready.store(true);
} catch (const std::system_error& error) {
  if (need == Patching::kOptional) return;
  throw std::runtime_error(
      std::string("patching needs a second mapping of the code, which this system forbids (") +
      error.what() + "); the policy 'adaptive' does without");
}

void unshare_text() {
  if (wanted.exchange(nullptr) == nullptr) return;
  for (SitesOfObject& object : loaded()) {
    if (object.ready.load()) object.mirror->unshare();
  }
}

}  // namespace

void register_patch_sites(std::span<const PatchSite> table) {
  const auto is_same = [&](const SitesOfObject& object) {
    return object.table.data() == table.data();
  };
  if (table.empty() || object_count == objects.size() || std::ranges::any_of(loaded(), is_same)) {
    return;
  }
  SitesOfObject& object = objects[object_count];
  object.table = table;
  site_count += table.size();
  ++object_count;
  try {
    if (const Patching* need = wanted.load()) make_writable(object, *need);
  } catch (const std::runtime_error& error) {
    report_failure("%s", error.what());
  }
}

std::size_t patch_site_count() { return site_count.load(std::memory_order_relaxed); }

void prepare_patch_sites(Patching need) {
  static const Patching kept = need;
  pthread_atfork(nullptr, nullptr, unshare_text);
  wanted.store(&kept);
  for (SitesOfObject& object : loaded()) make_writable(object, need);
}

std::size_t patch_sites_until(detail::FunctionRef<bool()> is_enough) {
  std::size_t total = 0;
  for (SitesOfObject& object : loaded()) {
    if (!object.ready.load()) continue;
    while (object.patched < object.table.size() && !(total + object.patched != 0 && is_enough())) {
      const std::size_t count = std::min(kSitesPerLook, object.table.size() - object.patched);
      object.write(object.patched, count, &PatchSite::active);
      object.patched += count;
    }
    total += object.patched;
  }
  return total;
}

void restore_sites() {
  for (SitesOfObject& object : loaded()) {
    if (object.patched == 0) continue;
    object.write(0, object.patched, &PatchSite::idle);
    object.patched = 0;
  }
}

bool is_remapped_text(std::uintptr_t address) {
  return std::ranges::any_of(loaded(), [&](const SitesOfObject& object) {
    return object.ready.load() && object.mirror->covers(address);
  });
}

}  // namespace stw::rt
