#include <algorithm>
#include <numeric>
#include <random>

#include "bench/polls/kernels.h"

namespace stw::bench {

constexpr std::size_t kSize = 1 << 16;

Inputs::Inputs()
    : random(kSize),
      reals(kSize),
      list(kSize / 4),
      tree(kSize / 2 - 1),
      words(kSize),
      products(kSize) {
  std::mt19937 engine(1);
  const auto draw = [&engine] { return static_cast<std::uint32_t>(engine()); };

  std::generate(random.begin(), random.end(), draw);
  sorted = random;
  std::sort(sorted.begin(), sorted.end());
  std::generate(reals.begin(), reals.end(), [&] { return draw() % 1000 / 1000.0; });

  while (text.size() < kSize) {
    for (auto letters = 1 + draw() % 12; letters > 0; --letters) {
      text += static_cast<char>('a' + draw() % 26);
    }
    text += ' ';
  }

  std::vector<std::size_t> order(list.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin() + 1, order.end(), engine);
  for (std::size_t i = 0; i + 1 < order.size(); ++i) {
    list[order[i]] = {&list[order[i + 1]], nullptr, draw()};
  }

  for (std::size_t i = 0; 2 * i + 2 < tree.size(); ++i) {
    tree[i] = {&tree[2 * i + 1], &tree[2 * i + 2], draw()};
  }

  for (std::uint32_t start = 0; start < kSize; start += 1 + draw() % 15)
    row_starts.push_back(start);
}

}  // namespace stw::bench
