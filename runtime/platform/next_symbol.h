// Finds libc's own version of a function that this library stands in for.
#pragma once

#include <dlfcn.h>

#include <atomic>

namespace stw::rt {

// For another library of ours: what libstwlab.so itself would find as the next of that name.
void* find_after_runtime(const char* name);

enum class After { kThisLibrary, kRuntime };

// Declare one `constinit`, since other libraries' constructors can call it before ours have run.
// Also call get() from a constructor: the first call takes the loader's lock, which a stopped
// thread may hold.
template <class Function, After kAfter = After::kThisLibrary>
class NextSymbol {
 public:
  constexpr explicit NextSymbol(const char* name) : name_(name) {}

  Function* get() {
    void* address = address_.load(std::memory_order_relaxed);
    if (address == nullptr) [[unlikely]] {
      address = kAfter == After::kRuntime ? find_after_runtime(name_) : dlsym(RTLD_NEXT, name_);
      address_.store(address, std::memory_order_relaxed);
    }
    return reinterpret_cast<Function*>(address);
  }

 private:
  const char* name_;
  std::atomic<void*> address_{nullptr};
};

}  // namespace stw::rt
