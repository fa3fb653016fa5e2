#include "harness/unwinder.h"

#include <unistd.h>

#include <utility>

extern "C" void stw_begin_stack();

namespace stw::harness {
namespace {

using rt::Registers;

constexpr std::size_t kMaxFrames = 64;

// By build id only: the standard search would also ask debuginfod servers.
const Dwfl_Callbacks kFileCallbacks{.find_elf = dwfl_linux_proc_find_elf,
                                    .find_debuginfo = dwfl_build_id_find_debuginfo,
                                    .section_address = nullptr,
                                    .debuginfo_path = nullptr};

// libdw sees a process with one thread, whose state is the snapshot.
pid_t next_thread(Dwfl*, void* snapshot, void** thread) {
  return std::exchange(*thread, snapshot) == nullptr ? getpid() : 0;
}

bool read_word(Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* erased) {
  const auto& [registers, stack] = *static_cast<const rt::StackSnapshot*>(erased);
  const std::uintptr_t offset = address - registers.values[Registers::kRsp];
  if (offset > stack.size() || stack.size() - offset < sizeof *word) return false;
  rt::copy_racily(word, stack.data() + offset, sizeof *word);
  return true;
}

bool set_registers(Dwfl_Thread* thread, void* erased) {
  const Registers& registers = static_cast<const rt::StackSnapshot*>(erased)->registers;
  for (unsigned name = 0; name < Registers::kCount; ++name) {
    const Dwarf_Word value = registers.values[name];
    if (registers.has(name)) dwfl_thread_state_registers(thread, static_cast<int>(name), 1, &value);
  }
  return true;
}

const Dwfl_Thread_Callbacks kThreadCallbacks{.next_thread = next_thread,
                                             .get_thread = nullptr,
                                             .memory_read = read_word,
                                             .set_initial_registers = set_registers,
                                             .detach = nullptr,
                                             .thread_detach = nullptr};

int add_frame(Dwfl_Frame* frame, void* erased) {
  auto& addresses = *static_cast<std::vector<std::uintptr_t>*>(erased);
  Dwarf_Addr pc;
  bool interrupted;
  if (!dwfl_frame_pc(frame, &pc, &interrupted)) return DWARF_CB_ABORT;
  // A return address may already belong to the next line.
  addresses.push_back(interrupted ? pc : pc - 1);
  return addresses.size() < kMaxFrames ? DWARF_CB_OK : DWARF_CB_ABORT;
}

// Whether a walk got as far as any can: to the frame that starts the goroutine, or to a limit.
bool is_whole(const std::vector<std::uintptr_t>& addresses, const rt::StackSnapshot& snapshot) {
  constexpr std::size_t kCallBytes = 2;
  constexpr std::size_t kConvincingFrames = 6;
  const bool is_cut = snapshot.stack.size() == rt::kSampledStackBytes;
  return addresses.back() - reinterpret_cast<std::uintptr_t>(stw_begin_stack) <= kCallBytes ||
         addresses.size() >= (is_cut ? kConvincingFrames : kMaxFrames);
}

}  // namespace

Unwinder::Unwinder() : session_(dwfl_begin(&kFileCallbacks), dwfl_end) {
  dwfl_linux_proc_report(session(), getpid());
  dwfl_report_end(session(), nullptr, nullptr);
  dwfl_attach_state(session(), nullptr, getpid(), &kThreadCallbacks, &current_);
}

std::vector<std::uintptr_t> Unwinder::addresses(const rt::StackSnapshot& snapshot) {
  std::vector<std::uintptr_t> found = walk(snapshot);
  if (found.empty() || snapshot.registers.has(Registers::kRbp) || is_whole(found, snapshot)) {
    return found;
  }
  // procfs does not give a sleeping thread's frame pointer, and a library that keeps one cannot be
  // unwound without it. It points just below a return address, so try each such place, innermost
  // first, until one leads all the way out.
  constexpr std::size_t kWord = sizeof(std::uintptr_t);
  for (std::size_t offset = 0; offset + 2 * kWord <= snapshot.stack.size(); offset += kWord) {
    std::uintptr_t above = 0;
    rt::copy_racily(&above, snapshot.stack.data() + offset + kWord, kWord);
    if (dwfl_addrmodule(session(), above) == nullptr) continue;
    rt::StackSnapshot guess = snapshot;
    guess.registers.set(Registers::kRbp, snapshot.registers.values[Registers::kRsp] + offset);
    if (std::vector<std::uintptr_t> longer = walk(guess); is_whole(longer, snapshot)) return longer;
  }
  return found;
}

std::vector<std::uintptr_t> Unwinder::walk(const rt::StackSnapshot& snapshot) {
  std::vector<std::uintptr_t> found;
  if (!snapshot.registers.has(Registers::kRip)) return found;
  current_ = snapshot;
  // It ends with an error where the copy of the stack does; the frames until then are good.
  dwfl_getthread_frames(session(), getpid(), add_frame, &found);
  return found;
}

}  // namespace stw::harness
