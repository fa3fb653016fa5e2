#include "watch/channel.h"

#include <sys/uio.h>

namespace stw::watch {

std::size_t read_stack(pid_t thread, std::uintptr_t stack_pointer, std::span<std::byte> room) {
  // Linux copies page by page, and stops without an error at the first that it cannot read.
  const iovec to{room.data(), room.size()};
  const iovec from{reinterpret_cast<void*>(stack_pointer), room.size()};
  const ssize_t copied = process_vm_readv(thread, &to, 1, &from, 1, 0);
  return copied < 0 ? 0 : copied;
}

}  // namespace stw::watch
