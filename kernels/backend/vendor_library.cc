#include "kernels/backend/vendor_library.h"

#include <dlfcn.h>
#include <link.h>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace rankmux {

std::filesystem::path VendorLibrary::OwnFolder() {
  Dl_info plugin = {};
  dladdr(reinterpret_cast<void*>(&OwnFolder), &plugin);
  return std::filesystem::path(plugin.dli_fname).parent_path();
}

absl::StatusOr<VendorLibrary> VendorLibrary::Load(const Description& description,
                                                  const std::filesystem::path& folder) {
  // pip puts the installation in SITE_PACKAGES/rankmux/_installation.
  const std::filesystem::path site_packages = folder / "../../../..";
  std::vector<std::filesystem::path> installed, in_wheels, by_name;
  for (const auto& [file, wheel_folder] : description.versions) {
    installed.push_back(folder / file);
    if (!wheel_folder.empty() && std::filesystem::exists(folder / "../../../_library.py"))
      in_wheels.push_back(site_packages / wheel_folder / file);
    by_name.emplace_back(file);
  }
  std::string broken;
  for (const auto& candidates : {installed, in_wheels, by_name}) {
    for (const std::filesystem::path& path : candidates) {
      if (void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return VendorLibrary(handle);
      std::error_code unreadable;
      if (path.has_parent_path() && std::filesystem::exists(path, unreadable))
        broken = absl::StrFormat(" (%s)", dlerror());
    }
  }
  const auto name = [](std::string* out, const Version& version) { *out += version.file; };
  return absl::UnimplementedError(absl::StrFormat(
      "%s is not installed: no %s can be loaded%s. %s", description.name,
      absl::StrJoin(description.versions, " or ", name), broken, description.remedy));
}

VendorLibrary::VendorLibrary(void* handle) : handle_(handle) {
  const link_map* map = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  path_ = std::filesystem::path(map->l_name).lexically_normal();
}

absl::StatusOr<void*> VendorLibrary::AddressOf(const std::string& name) const {
  if (void* address = dlsym(handle_, name.c_str())) return address;
  return absl::UnimplementedError(absl::StrFormat("%s has no function %s", path_, name));
}

}  // namespace rankmux
