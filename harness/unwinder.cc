#include "harness/unwinder.h"

#include <sys/auxv.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <ranges>
#include <utility>

#include "runtime/mutator/patch_sites.h"

extern "C" void stw_begin_stack();

namespace stw::harness {
namespace {

using rt::Registers;

constexpr std::size_t kMaxFrames = 64;
constexpr const char* kVdso = "[vdso]";

// The vDSO has no file. Every process has the same one, so ours stands in for another's.
int find_elf(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, char** file,
             Elf** elf) {
  if (std::string_view(name) != kVdso)
    return dwfl_linux_proc_find_elf(module, data, name, base, file, elf);
  Dwarf_Addr end = 0;
  dwfl_module_info(module, nullptr, nullptr, &end, nullptr, nullptr, nullptr, nullptr);
  *elf = elf_memory(reinterpret_cast<char*>(getauxval(AT_SYSINFO_EHDR)), end - base);
  return -1;
}

// By build id only: the standard search would also ask debuginfod servers.
const Dwfl_Callbacks kFileCallbacks{.find_elf = find_elf,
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

// What the unwind tables say of the frame at one address.
class FrameRule {
 public:
  FrameRule(Dwfl* session, std::uintptr_t address) {
    Dwarf_CFI* table = dwfl_module_eh_cfi(dwfl_addrmodule(session, address), &bias_);
    Dwarf_Frame* found = nullptr;
    if (dwarf_cfi_addrframe(table, address - bias_, &found) == 0) frame_.reset(found);
  }

  // Zero if they say nothing.
  std::uintptr_t start() const {
    Dwarf_Addr start = 0;
    return dwarf_frame_info(frame_.get(), &start, nullptr, nullptr) < 0 ? 0 : start + bias_;
  }

  // The first function of a thread declares that it has no return address.
  bool starts_thread() const {
    Dwarf_Op room[3];
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    return dwarf_frame_register(frame_.get(), Registers::kRip, room, &steps, &count) == 0 &&
           count == 0 && steps == room;
  }

 private:
  Dwarf_Addr bias_ = 0;
  std::unique_ptr<Dwarf_Frame, decltype(&std::free)> frame_{nullptr, std::free};
};

// Whether a walk got as far as any can: to the frame that starts the goroutine or the thread, or to
// a limit.
bool is_whole(Dwfl* session, const std::vector<std::uintptr_t>& addresses,
              const rt::StackSnapshot& snapshot) {
  constexpr std::size_t kCallBytes = 2;
  constexpr std::size_t kConvincingFrames = 6;
  const bool is_cut = snapshot.stack.size() == rt::kSampledStackBytes;
  return addresses.back() - reinterpret_cast<std::uintptr_t>(stw_begin_stack) <= kCallBytes ||
         addresses.size() >= (is_cut ? kConvincingFrames : kMaxFrames) ||
         FrameRule(session, addresses.back()).starts_thread();
}

// Code that can be patched is mapped from a copy, which libdw would take for a module of its own.
// So its line is given the file of the next one that has a file, which is the same object's data.
std::string own_maps() {
  std::vector<std::string> lines;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) lines.push_back(line + "\n");
  std::string all;
  std::string next_file;
  for (std::string& line : lines | std::views::reverse) {
    const std::size_t range_end = line.find(' ');
    if (rt::is_remapped_text(std::stoull(line, nullptr, 16))) {
      line.replace(range_end, std::string::npos, next_file);
    } else if (line.find('/') != std::string::npos) {
      next_file = line.substr(range_end);
    }
  }
  for (const std::string& line : lines) all += line;
  return all;
}

}  // namespace

Unwinder::Unwinder() : Unwinder(own_maps()) {}

Unwinder::Unwinder(std::string maps) : session_(dwfl_begin(&kFileCallbacks), dwfl_end) {
  if (std::FILE* text = fmemopen(maps.data(), maps.size(), "r")) {
    dwfl_linux_proc_maps_report(session(), text);
    std::fclose(text);
  }
  if (const std::size_t name = maps.find(kVdso); name != std::string::npos) {
    char* dash = nullptr;
    const Dwarf_Addr start = std::strtoull(&maps[maps.rfind('\n', name) + 1], &dash, 16);
    dwfl_report_module(session(), kVdso, start, std::strtoull(dash + 1, nullptr, 16));
  }
  dwfl_report_end(session(), nullptr, nullptr);
  dwfl_attach_state(session(), nullptr, getpid(), &kThreadCallbacks, &current_);
}

std::uintptr_t Unwinder::start_of_stretch(std::uintptr_t address) const {
  return FrameRule(session(), address).start();
}

std::vector<std::uintptr_t> Unwinder::addresses(const rt::StackSnapshot& snapshot) {
  std::vector<std::uintptr_t> found = walk(snapshot);
  if (found.empty() || snapshot.registers.has(Registers::kRbp) ||
      is_whole(session(), found, snapshot)) {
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
    if (std::vector<std::uintptr_t> longer = walk(guess); is_whole(session(), longer, snapshot))
      return longer;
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
