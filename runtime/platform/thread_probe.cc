#include "runtime/platform/thread_probe.h"

#include <fcntl.h>
#include <sys/rseq.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/platform/sleeping_call.h"

namespace stw::rt {
namespace {

using Line = std::array<char, 256>;

Line read_task_file(pid_t thread, const char* name) {
  Line line{};
  std::array<char, 64> path;
  std::snprintf(path.data(), path.size(), "/proc/self/task/%d/%s", thread, name);
  const int file = open(path.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return line;
  if (read(file, line.data(), line.size() - 1) < 0) line = {};
  close(file);
  return line;
}

}  // namespace

void ThreadProbe::attach_to_this_thread() {
  id_ = gettid();
  // A fine clock moves between any two readings. A tick does not come twice in so short a time.
  const Duration first = cpu_time();
  const Duration second = cpu_time();
  has_fine_clock_ = first < second && second < cpu_time();
  // glibc registers this area for every thread, and the kernel keeps it up to date.
  const char* area = static_cast<const char*>(__builtin_thread_pointer()) + __rseq_offset;
  cpu_ = &reinterpret_cast<const rseq*>(area)->cpu_id;
}

Duration ThreadProbe::cpu_time() const { return cpu_time_of(id_); }

std::optional<Registers> ThreadProbe::asleep_at() const {
  // "id (name) state ...", where the name may itself hold brackets.
  const Line stat = read_task_file(id_, "stat");
  const char* name_end = std::strrchr(stat.data(), ')');
  if (name_end == nullptr || (name_end[2] != 'S' && name_end[2] != 'D')) return std::nullopt;

  // "running", or numbers of which the last two are the stack pointer and the program counter.
  Line call = read_task_file(id_, "syscall");
  Registers registers;
  for (const unsigned name : {Registers::kRip, Registers::kRsp}) {
    char* space = std::strrchr(call.data(), ' ');
    if (space == nullptr) break;
    registers.set(name, std::strtoull(space, nullptr, 16));
    *space = '\0';
  }
  return registers;
}

}  // namespace stw::rt
