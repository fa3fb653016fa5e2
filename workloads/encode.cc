// Ordinary library code whose loops last milliseconds (golang/go issue 17831).
#include <stwlab/stwlab.h>

#include <cstdint>
#include <numeric>
#include <vector>

namespace {

[[gnu::noipa]] void base64(const std::uint8_t* in, std::size_t groups, char* out) {
  constexpr const char* kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (std::size_t i = 0; i < groups; ++i, in += 3, out += 4) {
    const int bits = in[0] << 16 | in[1] << 8 | in[2];
    out[0] = kDigits[bits >> 18];
    out[1] = kDigits[bits >> 12 & 63];
    out[2] = kDigits[bits >> 6 & 63];
    out[3] = kDigits[bits & 63];
  }
}

std::vector<std::uint8_t> input;

void encode(stw::Workload& w) {
  const auto groups = (w.get<std::size_t>("kib") << 10) / 3;
  const auto goroutines = w.get<std::size_t>("goroutines");
  if (4 * groups * (goroutines + 1) > stw::usable_memory() / 2) {
    w.fail("the buffers would fill more than half of memory: lower kib or goroutines");
  }
  input.resize(3 * groups);
  std::iota(input.begin(), input.end(), std::uint8_t{0});
  // No encoder starts until every buffer is faulted in, or set-up would queue behind them.
  std::vector<std::vector<char>> outputs(goroutines, std::vector<char>(4 * groups));
  for (auto& buffer : outputs) {
    stw::go("encoder", [groups, output = std::move(buffer), &progress = w.progress()]() mutable {
      for (;; stw::yield()) {
        base64(input.data(), groups, output.data());
        progress.step();
      }
    });
  }
}

}  // namespace

STW_WORKLOAD(encode, "Many goroutines encode buffers as base64, in loops of a few ms")
    .endless()
    .param("goroutines", 16, "Goroutines that encode", 1, 100'000)
    .param("kib", 4096, "KiB in each buffer", 1, 1 << 22);
