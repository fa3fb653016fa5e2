// Ways of writing over a pointer, in a file that has never heard of the heap.
#pragma once

#include <atomic>
#include <cstddef>

namespace stw::test {

struct Link;

struct Slot {
  Link* list;
  long padding;
};

void erase_pointer(Link** slot);
void erase_struct(Slot* slot);
void erase_untyped(void** slot);

// These write zeroes over `bytes` bytes, or over one word.
void erase_with_memset(void* target, std::size_t bytes);
void erase_with_memcpy(void* target, std::size_t bytes);
void erase_with_memmove(void* target, std::size_t bytes);
void erase_as_characters(char* target, std::size_t bytes);
void erase_word(void* target);

void erase_with_store(std::atomic<Link*>& slot);
void erase_with_exchange(std::atomic<Link*>& slot);
void erase_with_compare_exchange(std::atomic<Link*>& slot);

}  // namespace stw::test
