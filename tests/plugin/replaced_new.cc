// An unchecked library that replaces operator new, and keeps a header in front of each block.
#include <cstdlib>
#include <new>

constexpr std::size_t kHeaderBytes = 16;

void* operator new(std::size_t bytes) {
  void* block = std::malloc(kHeaderBytes + bytes);
  if (block == nullptr) throw std::bad_alloc();
  return static_cast<char*>(block) + kHeaderBytes;
}

void operator delete(void* object) noexcept {
  // With this variable set it stands for a pool, whose blocks never reach free.
  if (object == nullptr || std::getenv("NEVER_FREE") != nullptr) return;
  std::free(static_cast<char*>(object) - kHeaderBytes);
}

void operator delete(void* object, std::size_t /*bytes*/) noexcept { operator delete(object); }
