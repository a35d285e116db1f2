// Tells the user at once if the shim has been loaded into a CP2K that will never call it. This is
// all that the shim does by itself.

#include <link.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ranges>
#include <span>
#include <string_view>
#include <vector>

#include "base/environment.h"
#include "client/cp2k/imports.h"
#include "client/cp2k/session.h"
#include "node/device_list.h"

namespace rankmux::cp2k {
namespace {

// The program comes first.
std::vector<dl_phdr_info> LoadedObjects() {
  std::vector<dl_phdr_info> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* list) {
        static_cast<std::vector<dl_phdr_info>*>(list)->push_back(*object);
        return 0;
      },
      &objects);
  return objects;
}

bool MayCallShim(const dl_phdr_info& object) {
  return Imports(object.dlpi_phdr, "grid_library_init") ||
         Imports(object.dlpi_phdr, "__wrap_grid_library_init");
}

// Searches the read-only segments, which tells CP2K from a wrapper of the same name. Constants
// follow the code, so the search starts at the end.
bool HasText(const dl_phdr_info& object, std::string_view text) {
  for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum) | std::views::reverse) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF has its addresses as integers.
    const auto* start = reinterpret_cast<const void*>(object.dlpi_addr + segment.p_vaddr);
    if (segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R &&
        memmem(start, segment.p_filesz, text.data(), text.size()) != nullptr)
      return true;
  }
  return false;
}

[[gnu::constructor]] void WarnOfStaticBuild() {
  if (strcasestr(program_invocation_short_name, "cp2k") == nullptr ||
      !GetEnv(node::kLauncherVariable))
    return;
  const std::vector<dl_phdr_info> objects = LoadedObjects();
  if (std::ranges::any_of(objects, MayCallShim) || !HasText(objects[0], "CP2K version")) return;
  WarnOnce(RunCounters::Warning::kNotInterposed,
           "this CP2K is a static build, which cannot be interposed",
           "it does all the work itself, and `rankmux doctor --cp2k PATH` tells what to do");
}

}  // namespace
}  // namespace rankmux::cp2k
