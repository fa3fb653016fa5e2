#include "lab/plan/placement.h"

#include <random>

#include "lab/plan/cache.h"

namespace stw::lab {
namespace {

// GCC aligns functions to this, so a finer step would be rounded away.
constexpr std::uint64_t kStepBytes = 16;
constexpr std::uint64_t kPageBytes = 4096;
constexpr std::uint64_t kWidestGapBytes = 256;

}  // namespace

std::string placement_script(const Build& build) {
  // If the baseline had the same offsets, each of its loops would always be paired with one
  // alignment of the checked loop, and the median ratio could show a cost where there is none.
  const std::string seed =
      fmt::format("{} {} {} {}", build.placement.value_or(0), build.instrumentation,
                  build.poll_spacing, build.is_baseline);
  std::seed_seq sequence(seed.begin(), seed.end());
  std::mt19937_64 random(sequence);

  // Grouping functions by the last character of their names needs no list of the names.
  std::string endings = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  // Shards must agree on the order, and std::shuffle's may differ between libraries.
  for (std::size_t i = 1; i < endings.size(); ++i)
    std::swap(endings[i], endings[random() % (i + 1)]);

  std::string script = "SECTIONS {\n  .text.placed : {\n    *(.text.unlikely .text.unlikely.*)\n";
  std::uint64_t widest = kPageBytes;
  for (const char ending : endings) {
    const std::uint64_t gap = random() % (widest / kStepBytes) * kStepBytes;
    script += fmt::format("    . += {}; *(.text.*{})\n", gap, ending);
    widest = kWidestGapBytes;
  }
  return script + "  }\n} INSERT BEFORE .text;\n";
}

Strings placement_flags(const Build& build) {
  const std::string script = placement_script(build);
  const fs::path path = cache_directory() / (hash_text(script) + ".ld");
  if (!keep_in_cache(path)) write_file(path, script);
  return {"-Xlinker", "--script=" + path.string()};
}

}  // namespace stw::lab
