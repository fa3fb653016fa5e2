// Compresses and expands a text with zlib, while another goroutine asks for stops.
#include <stwlab/stwlab.h>
#include <zlib.h>

#include <atomic>
#include <vector>

namespace {

using Bytes = std::vector<Bytef>;

std::atomic<bool> done;

// Checked at its entry, so that stops come between trips under any policy that asks.
[[gnu::noipa]] Bytes round_trip(const Bytes& text) {
  Bytes packed(compressBound(text.size()));
  uLongf packed_size = packed.size();
  compress(packed.data(), &packed_size, text.data(), text.size());
  Bytes unpacked(text.size());
  uLongf size = unpacked.size();
  uncompress(unpacked.data(), &size, packed.data(), packed_size);
  return unpacked;
}

void squeeze(stw::Workload& w) {
  stw::go("squeezer", [&w] {
    Bytes text(1 << 18);
    for (std::size_t i = 0; i < text.size(); ++i) text[i] = static_cast<Bytef>(i * i >> 7);
    for (int trips = 1; trips <= 10; ++trips) {
      if (round_trip(text) != text) w.fail("the text changed");
      w.metric("round_trips", trips);
    }
    done = true;
  });
  stw::go("stopper", [] {
    for (int stops = 0; stops < 3 || !done; ++stops) {
      stw::sleep(std::chrono::milliseconds(1));
      stw::gc::collect();
    }
  });
}

}  // namespace

STW_WORKLOAD(squeeze, "Round trips through zlib").stops(0);
