#include "worker/imports.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace kj {
namespace {

std::uintptr_t page_of(std::uintptr_t address) {
  return address & -static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
}

bool fills_offset_table(const ElfW(Rela) & relocation) {
  const auto type = ELF64_R_TYPE(relocation.r_info);
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT ||
         type == R_AARCH64_GLOB_DAT;
}

}  // namespace

void Import::bind_to(void* function) const noexcept {
  void* page = reinterpret_cast<void*>(page_of(reinterpret_cast<std::uintptr_t>(slot)));
  if (is_read_only && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) std::abort();
  *slot = function;
  if (is_read_only) mprotect(page, 1, PROT_READ);
}

bool LoadedObject::has_code_at(const void* address) const {
  return std::ranges::any_of(segments, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
           reinterpret_cast<std::uintptr_t>(address) - base - segment.p_vaddr < segment.p_memsz;
  });
}

std::vector<Import> LoadedObject::imports() const {
  std::array<std::uintptr_t, DT_JMPREL + 1> tags{};
  std::uintptr_t sealed_begin = 0, sealed_end = 0;
  for (const ElfW(Phdr) & segment : segments) {
    const std::uintptr_t begin = base + segment.p_vaddr;
    if (segment.p_type == PT_GNU_RELRO) {
      sealed_begin = page_of(begin);
      sealed_end = page_of(begin + segment.p_memsz);
    }
    if (segment.p_type != PT_DYNAMIC) continue;
    for (auto* entry = reinterpret_cast<const ElfW(Dyn)*>(begin); entry->d_tag != DT_NULL;
         ++entry) {
      if (entry->d_tag < std::ssize(tags)) tags[entry->d_tag] = entry->d_un.d_val;
    }
  }
  // Some loaders add the base to the addresses in the dynamic section, and some do not.
  const auto address_of = [&](int tag) { return tags[tag] < base ? base + tags[tag] : tags[tag]; };
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(address_of(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(address_of(DT_STRTAB));

  std::vector<Import> found;
  for (const auto& [table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
    for (const ElfW(Rela) & relocation :
         std::span(reinterpret_cast<const ElfW(Rela)*>(address_of(table)),
                   tags[size] / sizeof(ElfW(Rela)))) {
      if (!fills_offset_table(relocation)) continue;
      const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT) continue;
      const std::uintptr_t slot = base + relocation.r_offset;
      found.push_back({names + symbol.st_name, reinterpret_cast<void**>(slot),
                       sealed_begin <= slot && slot < sealed_end});
    }
  }
  return found;
}

std::vector<LoadedObject> loaded_objects() {
  std::vector<LoadedObject> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* list) {
        static_cast<std::vector<LoadedObject>*>(list)->push_back(
            {object->dlpi_name, object->dlpi_addr, {object->dlpi_phdr, object->dlpi_phnum}});
        return 0;
      },
      &objects);
  return objects;
}

std::uint64_t loader_changes() {
  std::uint64_t changes = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* count) {
        *static_cast<std::uint64_t*>(count) = object->dlpi_adds + object->dlpi_subs;
        return 1;
      },
      &changes);
  return changes;
}

}  // namespace kj
