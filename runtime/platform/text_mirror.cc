#include "runtime/platform/text_mirror.h"

#include <stwlab/runtime/memory.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <system_error>

namespace stw::rt {
namespace {

constexpr int kWritable = PROT_READ | PROT_WRITE;
constexpr int kExecutable = PROT_READ | PROT_EXEC;

void require(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

struct Unmap {
  void operator()(char* memory) const { munmap(memory, bytes); }
  std::size_t bytes;
};
using Mapped = std::unique_ptr<char, Unmap>;

class AnonymousFile {
 public:
  AnonymousFile() : descriptor_(memfd_create("stwlab-text", MFD_CLOEXEC)) {
    require(descriptor_ >= 0, "memfd_create");
  }
  ~AnonymousFile() { close(descriptor_); }
  AnonymousFile(const AnonymousFile&) = delete;
  AnonymousFile& operator=(const AnonymousFile&) = delete;

  void resize(std::size_t bytes) const {
    // To exceed this limit would raise SIGXFSZ.
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    errno = EFBIG;
    require(bytes <= limit.rlim_cur, "ulimit -f");
    require(ftruncate(descriptor_, static_cast<off_t>(bytes)) == 0, "ftruncate");
  }

  Mapped map(std::size_t offset, std::size_t bytes, int access, int flags) const {
    void* memory = mmap(nullptr, bytes, access, flags, descriptor_, static_cast<off_t>(offset));
    require(memory != MAP_FAILED, "mmap");
    return {static_cast<char*>(memory), {bytes}};
  }

  // Linux shows the file's own pages through a private mapping until they are written through it.
  // Only a debugger does that, and it could set no breakpoint in a shared one.
  void replace_code(void* code, std::size_t bytes) const {
    // ThreadSanitizer's mmap would write to its record of these pages, which is read-only.
    require(syscall(SYS_mmap, code, bytes, kExecutable, MAP_PRIVATE | MAP_FIXED | MAP_POPULATE,
                    descriptor_, 0L) != -1,
            "mmap");
  }

 private:
  int descriptor_;
};

}  // namespace

TextMirror::TextMirror(std::uintptr_t begin, std::uintptr_t end)
    : begin_(begin / kPageBytes * kPageBytes),
      bytes_((end - begin_ + kPageBytes - 1) / kPageBytes * kPageBytes) {
  auto* text = reinterpret_cast<void*>(begin_);
  const AnonymousFile file;
  file.resize(2 * bytes_);
  Mapped writable = file.map(0, bytes_, kWritable, MAP_SHARED);
  require(madvise(writable.get(), bytes_, MADV_DONTFORK) == 0, "madvise");
  std::memcpy(writable.get(), text, bytes_);
  std::memcpy(file.map(bytes_, bytes_, kWritable, MAP_SHARED).get(), text, bytes_);

  // This comes first, since a refusal of the mapping after it could leave a hole in the code.
  Mapped unwritten = file.map(bytes_, bytes_, kExecutable, MAP_PRIVATE);
  file.replace_code(text, bytes_);
  unwritten_ = unwritten.release();
  distance_ = reinterpret_cast<std::uintptr_t>(writable.release()) - begin_;
}

void TextMirror::unshare() {
  mremap(unwritten_, bytes_, bytes_, MREMAP_MAYMOVE | MREMAP_FIXED, begin_);
}

}  // namespace stw::rt
