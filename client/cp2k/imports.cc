#include "client/cp2k/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>

// NOLINTBEGIN(performance-no-int-to-ptr): ELF has its addresses as integers.

namespace rankmux::cp2k {
namespace {

#if defined(__aarch64__)
constexpr uint32_t kAddressEntry = R_AARCH64_GLOB_DAT, kCallEntry = R_AARCH64_JUMP_SLOT;
#else
constexpr uint32_t kAddressEntry = R_X86_64_GLOB_DAT, kCallEntry = R_X86_64_JUMP_SLOT;
#endif

class LoadedObject {
 public:
  explicit LoadedObject(const link_map& map) : map_(map) {
    dl_iterate_phdr(
        [](dl_phdr_info* each, size_t /*size*/, void* self) {
          auto& object = *static_cast<LoadedObject*>(self);
          if (each->dlpi_addr != object.map_.l_addr) return 0;
          object.segments_ = {each->dlpi_phdr, each->dlpi_phnum};
          return 1;
        },
        this);
  }

  std::span<const Elf64_Rela> Relocations(int table, int bytes) const {
    return {Table<Elf64_Rela>(table), Value(bytes) / sizeof(Elf64_Rela)};
  }

  const char* NameOf(const Elf64_Rela& entry) const {
    return Table<char>(DT_STRTAB) + Table<Elf64_Sym>(DT_SYMTAB)[ELF64_R_SYM(entry.r_info)].st_name;
  }

  // Where the object's calls go now. The entry of a function that has never been called may still
  // point to a stub in the object, which would overwrite it. The function is then looked up as the
  // loader does.
  void* TargetOf(const Elf64_Rela& entry) const {
    void* target = *SlotOf(entry);
    if (ELF64_R_TYPE(entry.r_info) != kCallEntry || !Holds(target, PT_LOAD)) return target;
    void* handle = dlopen(map_.l_name[0] != 0 ? map_.l_name : nullptr, RTLD_LAZY | RTLD_NOLOAD);
    target = dlsym(RTLD_DEFAULT, NameOf(entry));
    if (handle == nullptr) return target;
    if (target == nullptr) target = dlsym(handle, NameOf(entry));
    dlclose(handle);
    return target;
  }

  // The loader has made the whole pages of one segment read-only. If that cannot be undone, the
  // entry stays as it is.
  void Redirect(const Elf64_Rela& entry, void* target) const {
    void** slot = SlotOf(entry);
    const auto page_bytes = static_cast<uintptr_t>(getpagesize());
    auto* page =
        reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(slot) / page_bytes * page_bytes);
    const bool is_locked = Holds(page + page_bytes - 1, PT_GNU_RELRO);
    if (is_locked && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0) return;
    *slot = target;
    if (is_locked) mprotect(page, page_bytes, PROT_READ);
  }

 private:
  // Of an entry of the dynamic section, or zero.
  uintptr_t Value(int tag) const {
    for (const Elf64_Dyn* entry = map_.l_ld; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  // glibc has made these addresses absolute.
  template <class T>
  const T* Table(int tag) const {
    return reinterpret_cast<const T*>(Value(tag));
  }

  void** SlotOf(const Elf64_Rela& entry) const {
    return reinterpret_cast<void**>(map_.l_addr + entry.r_offset);
  }

  bool Holds(const void* address, uint32_t type) const {
    for (const Elf64_Phdr& segment : segments_) {
      const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - map_.l_addr - segment.p_vaddr;
      if (segment.p_type == type && offset < segment.p_memsz) return true;
    }
    return false;
  }

  const link_map& map_;
  std::span<const Elf64_Phdr> segments_;
};

}  // namespace

void RedirectImports(const void* address, const std::function<bool(std::string_view)>& is_wanted,
                     const std::function<void*(std::string_view, void*)>& replace) {
  Dl_info unused = {};
  void* map = nullptr;
  if (dladdr1(address, &unused, &map, RTLD_DL_LINKMAP) == 0 || map == nullptr) return;
  const LoadedObject object(*static_cast<const link_map*>(map));
  for (const auto& table :
       {object.Relocations(DT_RELA, DT_RELASZ), object.Relocations(DT_JMPREL, DT_PLTRELSZ)}) {
    for (const Elf64_Rela& entry : table) {
      const uint32_t type = ELF64_R_TYPE(entry.r_info);
      if ((type != kAddressEntry && type != kCallEntry) || !is_wanted(object.NameOf(entry)))
        continue;
      if (void* original = object.TargetOf(entry))
        object.Redirect(entry, replace(object.NameOf(entry), original));
    }
  }
}

bool Imports(const void* address, std::string_view name) {
  bool is_found = false;
  const auto note = [&](std::string_view other) {
    is_found = is_found || other == name;
    return false;
  };
  RedirectImports(address, note, nullptr);
  return is_found;
}

}  // namespace rankmux::cp2k

// NOLINTEND(performance-no-int-to-ptr)
