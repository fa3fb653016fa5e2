#include "tests/plugin/erasers.h"

#include <array>
#include <cstring>

namespace stw::test {
namespace {

constexpr std::array<char, 64> kZeroes{};

}  // namespace

void erase_pointer(Link** slot) { *slot = nullptr; }
void erase_struct(Slot* slot) { *slot = {}; }
void erase_untyped(void** slot) { *slot = nullptr; }

void erase_with_memset(void* target, std::size_t bytes) { std::memset(target, 0, bytes); }

void erase_with_memcpy(void* target, std::size_t bytes) {
  std::memcpy(target, kZeroes.data(), bytes);
}

// Given a constant source, GCC would make this a memcpy.
void erase_with_memmove(void* target, std::size_t bytes) {
  const char* volatile zeroes = kZeroes.data();
  std::memmove(target, zeroes, bytes);
}

void erase_as_characters(char* target, std::size_t bytes) { std::memset(target, 0, bytes); }

void erase_word(void* target) {
  const void* zero = nullptr;
  std::memcpy(target, static_cast<const void*>(&zero), sizeof(zero));
}

void erase_with_store(std::atomic<Link*>& slot) { slot.store(nullptr, std::memory_order_release); }
void erase_with_exchange(std::atomic<Link*>& slot) { slot.exchange(nullptr); }

void erase_with_compare_exchange(std::atomic<Link*>& slot) {
  Link* expected = slot.load();
  slot.compare_exchange_strong(expected, nullptr);
}

}  // namespace stw::test
