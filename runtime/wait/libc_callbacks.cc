// Callbacks that libc runs under a lock of its own, which no stand-in sees it take.
#include <link.h>
#include <sanitizer/lsan_interface.h>

#include <cstdio>
#include <memory>

#include "runtime/wait/foreign_locks.h"

namespace {

using stw::rt::UnderForeignLock;

// The program's side of a FILE from fopencookie.
struct Stream {
  void* cookie;
  cookie_io_functions_t functions;
};

template <auto kFunction, class... Arguments>
auto call_locked(void* erased, Arguments... arguments) {
  const auto& stream = *static_cast<const Stream*>(erased);
  const UnderForeignLock held;
  return (stream.functions.*kFunction)(stream.cookie, arguments...);
}

int close_stream(void* erased) {
  const std::unique_ptr<Stream> stream(static_cast<Stream*>(erased));
  return stream->functions.close == nullptr ? 0
                                            : call_locked<&cookie_io_functions_t::close>(erased);
}

}  // namespace

extern "C" {

int __wrap_dl_iterate_phdr(int (*visit)(dl_phdr_info*, std::size_t, void*), void* argument) {
  UnderForeignLock held;
  held.returns_to(__builtin_return_address(0));
  return dl_iterate_phdr(visit, argument);
}

std::FILE* __wrap_fopencookie(void* cookie, const char* mode, cookie_io_functions_t functions) {
  using Functions = cookie_io_functions_t;
  Functions locked{.read = nullptr, .write = nullptr, .seek = nullptr, .close = close_stream};
  if (functions.read != nullptr) locked.read = call_locked<&Functions::read, char*, std::size_t>;
  if (functions.write != nullptr) {
    locked.write = call_locked<&Functions::write, const char*, std::size_t>;
  }
  if (functions.seek != nullptr) locked.seek = call_locked<&Functions::seek, off64_t*, int>;
  auto* stream = new Stream{cookie, functions};
#ifdef __SANITIZE_ADDRESS__
  // The sanitizer keeps the cookie where its leak check does not look.
  __lsan_ignore_object(stream);
#endif
  std::FILE* file = fopencookie(stream, mode, locked);
  if (file == nullptr) delete stream;
  return file;
}
}
