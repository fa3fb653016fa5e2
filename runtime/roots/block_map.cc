#include "runtime/roots/block_map.h"

#include <stwlab/runtime/memory.h>

#include <algorithm>
#include <utility>

// The map's bytes order nothing but each other, as x86 does by itself, and the sanitizers call into
// it from inside their own allocators.
#define STW_UNSANITIZED __attribute__((no_sanitize("address", "thread")))

namespace stw::rt {
namespace {

using Byte = volatile std::uint8_t;

constexpr std::size_t kWordBytes = sizeof(void*);
constexpr std::size_t kWordsPerCard = 512;
constexpr std::size_t kCardsPerGroup = 64;

// A length in words from this one up is spelt out in the bytes that follow, in digits of seven
// bits. Their top bit tells them from the starts of blocks.
constexpr std::uint8_t kLong = 127;
constexpr std::uint8_t kDigitMark = 128;
constexpr int kDigitBits = 7;
constexpr int kDigits = 6;

// Less than the smallest block of malloc's, so a range takes in only headers and padding.
constexpr std::ptrdiff_t kLargestGap = 24;

// Clearing a flag passes through kDoubted, so that it fails if a block has been added meanwhile.
enum Flag : std::uint8_t { kEmpty, kOccupied, kDoubted };

// A walk clears the flags that it finds stale. But after a burst of removals that would make one
// long pause, so a thread that has removed this many blocks in a row clears them as it goes.
constexpr unsigned kBurst = 64;
struct Removals {
  unsigned in_a_row;
  std::uintptr_t last_card;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Removals removals{};

STW_UNSANITIZED std::uint64_t eight_bytes(const Byte* bytes) {
  using Eight [[gnu::may_alias]] = const volatile std::uint64_t;
  return *reinterpret_cast<Eight*>(bytes);
}

STW_UNSANITIZED bool all_zero(const Byte* bytes, std::size_t count) {
  for (std::size_t i = 0; i < count; i += 8) {
    if (eight_bytes(bytes + i) != 0) return false;
  }
  return true;
}

STW_UNSANITIZED std::size_t words_at(const Byte* start) {
  const std::uint8_t first = *start;
  if (first != kLong) return first < kLong ? first : 0;
  std::size_t words = 0;
  for (int i = kDigits; i > 0; --i) words = words << kDigitBits | start[i] % kDigitMark;
  return words;
}

STW_UNSANITIZED void clear_if_unused(Byte& flag, const Byte* covered, std::size_t count) {
  if (flag == kEmpty || !all_zero(covered, count)) return;
  __atomic_store_n(&flag, kDoubted, __ATOMIC_SEQ_CST);
  std::uint8_t expected = kDoubted;
  __atomic_compare_exchange_n(&flag, &expected, all_zero(covered, count) ? kEmpty : kOccupied,
                              false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

}  // namespace

struct BlockMap::Leaf {
  static constexpr std::size_t kBytes = std::size_t{1} << kLeafBits;
  static constexpr std::size_t kWords = kBytes / kWordBytes;
  static constexpr std::size_t kCards = kWords / kWordsPerCard;

  static std::size_t word_of(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) % kBytes / kWordBytes;
  }

  // One thread at a time does this, and the others leave the flags as they are.
  STW_UNSANITIZED void clear_stale_flags(std::size_t card) {
    const std::size_t group = card / kCardsPerGroup;
    if (!all_zero(&lengths[card * kWordsPerCard], kWordsPerCard)) return;
    if (__atomic_exchange_n(&clearing, true, __ATOMIC_ACQUIRE)) return;
    clear_if_unused(cards[card], &lengths[card * kWordsPerCard], kWordsPerCard);
    clear_if_unused(groups[group], &cards[group * kCardsPerGroup], kCardsPerGroup);
    __atomic_store_n(&clearing, false, __ATOMIC_RELEASE);
  }

  // kCards if there is none.
  STW_UNSANITIZED std::size_t next_occupied(std::size_t card) const {
    constexpr std::size_t kCardsPerEightGroups = 8 * kCardsPerGroup;
    while (card < kCards) {
      if (card % kCardsPerEightGroups == 0 && eight_bytes(&groups[card / kCardsPerGroup]) == 0) {
        card += kCardsPerEightGroups;
      } else if (groups[card / kCardsPerGroup] == kEmpty) {
        card += kCardsPerGroup - card % kCardsPerGroup;
      } else if (cards[card] == kEmpty) {
        ++card;
      } else {
        break;
      }
    }
    return card;
  }

  STW_UNSANITIZED void visit_card(std::size_t card, RangeVisitor visit) {
    const char* begin = nullptr;
    const char* end = nullptr;
    for (std::size_t word = card * kWordsPerCard; word < (card + 1) * kWordsPerCard;) {
      if (word % 8 == 0 && eight_bytes(&lengths[word]) == 0) {
        word += 8;
        continue;
      }
      const char* block = base + word * kWordBytes;
      const std::size_t words = words_at(&lengths[word]);
      ++word;
      if (words == 0) continue;
      if (begin != nullptr && block - end > kLargestGap) visit(std::exchange(begin, nullptr), end);
      if (begin == nullptr) begin = end = block;
      end = std::max(end, block + words * kWordBytes);
    }
    if (begin == nullptr) return clear_stale_flags(card);
    visit(begin, end);
  }

  const char* base;
  Leaf* next;
  bool clearing;
  alignas(kCacheLineBytes) Byte groups[kCards / kCardsPerGroup];
  Byte cards[kCards];
  Byte lengths[kWords + kDigits];
};

// It is in the list before anyone can add to it. If two threads race, the loser's stays empty.
[[gnu::noinline]] BlockMap::Leaf* BlockMap::create_leaf(const void* address) {
  auto* leaf = static_cast<Leaf*>(reserve_memory(sizeof(Leaf), "the map of roots"));
  leaf->base = static_cast<const char*>(address) - Leaf::word_of(address) * kWordBytes;
  leaf->next = leaves_.load();
  while (!leaves_.compare_exchange_weak(leaf->next, leaf)) {
  }
  Leaf* winner = nullptr;
  return std::atomic_ref(table_[leaf_index(address)]).compare_exchange_strong(winner, leaf)
             ? leaf
             : winner;
}

STW_UNSANITIZED void BlockMap::add(const void* begin, std::size_t bytes) {
  const std::size_t words = bytes / kWordBytes;
  Leaf* leaf = leaf_of(begin);
  if (leaf == nullptr) [[unlikely]]
    leaf = create_leaf(begin);
  const std::size_t word = Leaf::word_of(begin);
  if (words >= kLong) {
    for (int i = 0; i < kDigits; ++i) {
      leaf->lengths[word + 1 + i] = static_cast<std::uint8_t>(words >> i * kDigitBits | kDigitMark);
    }
  }
  leaf->lengths[word] = words < kLong ? static_cast<std::uint8_t>(words) : kLong;
  // Stored even if they are set already, which is what defeats a clearing that is under way.
  leaf->cards[word / kWordsPerCard] = kOccupied;
  leaf->groups[word / kWordsPerCard / kCardsPerGroup] = kOccupied;
  removals.in_a_row = 0;
}

STW_UNSANITIZED void BlockMap::remove(const void* begin) {
  Byte* start = &leaf_of(begin)->lengths[Leaf::word_of(begin)];
  const bool has_digits = *start == kLong;
  *start = 0;
  for (int i = 1; has_digits && i <= kDigits; ++i) start[i] = 0;

  if (++removals.in_a_row < kBurst) return;
  constexpr std::uintptr_t kCardBytes = kWordsPerCard * kWordBytes;
  const std::uintptr_t card = reinterpret_cast<std::uintptr_t>(begin) / kCardBytes;
  const std::uintptr_t left = std::exchange(removals.last_card, card);
  if (left == card) return;
  if (Leaf* leaf = leaf_of(reinterpret_cast<void*>(left * kCardBytes))) {
    leaf->clear_stale_flags(left % Leaf::kCards);
  }
}

STW_UNSANITIZED std::size_t BlockMap::bytes_at(const void* begin) const {
  const Leaf* leaf = leaf_of(begin);
  return leaf == nullptr ? 0 : words_at(&leaf->lengths[Leaf::word_of(begin)]) * kWordBytes;
}

bool BlockMap::step(Walk& walk, RangeVisitor visit) {
  for (; walk.leaf != nullptr; walk = {walk.leaf->next, 0}) {
    const std::size_t card = walk.leaf->next_occupied(walk.card);
    if (card == Leaf::kCards) continue;
    walk.card = card + 1;
    walk.leaf->visit_card(card, visit);
    return true;
  }
  return false;
}

}  // namespace stw::rt
