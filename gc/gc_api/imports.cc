#include "gc/gc_api/imports.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace stw::gc {
namespace {

const void* library_of(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

class DynamicSection {
 public:
  DynamicSection(const dl_phdr_info& object, const Elf64_Phdr& segment)
      : base_(object.dlpi_addr), entries_(reinterpret_cast<Elf64_Dyn*>(base_ + segment.p_vaddr)) {}

  const void* address() const { return entries_; }

  // Whatever the object imports, it has a relocation for.
  void add_libgc_imports(std::vector<const char*>& names) const {
    const std::span calls(table<Elf64_Rela>(DT_JMPREL), value(DT_PLTRELSZ) / sizeof(Elf64_Rela));
    const std::span others(table<Elf64_Rela>(DT_RELA), value(DT_RELASZ) / sizeof(Elf64_Rela));
    const auto* const symbols = table<Elf64_Sym>(DT_SYMTAB);
    const auto* const strings = table<char>(DT_STRTAB);
    for (const auto relocations : {calls, others}) {
      for (const Elf64_Rela& relocation : relocations) {
        const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
        if (symbol.st_shndx != SHN_UNDEF) continue;
        const char* const name = strings + symbol.st_name;
        if (std::string_view(name).starts_with("GC_")) names.push_back(name);
      }
    }
  }

 private:
  Elf64_Xword value(Elf64_Sxword tag) const {
    const Elf64_Dyn* entry = entries_;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  }

  // The loader adds the base to these addresses, unless the section is read-only.
  template <class Entry>
  const Entry* table(Elf64_Sxword tag) const {
    const Elf64_Addr address = value(tag);
    return reinterpret_cast<const Entry*>(address < base_ ? base_ + address : address);
  }

  Elf64_Addr base_;
  const Elf64_Dyn* entries_;
};

std::vector<DynamicSection> dynamic_sections() {
  std::vector<DynamicSection> sections;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* erased) {
        for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type != PT_DYNAMIC) continue;
          static_cast<std::vector<DynamicSection>*>(erased)->emplace_back(*object, segment);
        }
        return 0;
      },
      &sections);
  return sections;
}

}  // namespace

void refuse_calls_to_libgc() {
  const void* const ours = library_of(reinterpret_cast<void*>(library_of));
  const void* const libgc = library_of(dlsym(RTLD_DEFAULT, "GC_get_version"));
  std::vector<const char*> names;
  for (const DynamicSection& section : dynamic_sections()) {
    if (library_of(section.address()) != ours) section.add_libgc_imports(names);
  }
  for (const char* name : names) {
    if (library_of(dlsym(RTLD_DEFAULT, name)) != libgc) continue;
    throw std::invalid_argument(fmt::format(
        "the program calls Boehm GC's {}, which cannot work on stwlab's heap. Of gc.h it may use "
        "GC_INIT, GC_MALLOC, GC_MALLOC_ATOMIC, GC_REALLOC, GC_STRDUP, GC_FREE, GC_gcollect, "
        "GC_get_heap_size and GC_get_gc_no, with libgc linked after stwlab or not at all",
        name));
  }
}

}  // namespace stw::gc
