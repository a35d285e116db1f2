#include "kernels/backend/loader.h"

#include <dlfcn.h>
#include <fcntl.h>

#include <cstdlib>

#include "absl/strings/str_format.h"

namespace rankmux {

absl::StatusOr<const Plugin*> LoadPlugin(const std::filesystem::path& folder,
                                         const std::string& name) {
  const std::filesystem::path path = folder / ("librankmux_" + name + ".so");
  // Keeps OpenBLAS from starting threads as it loads. The CPU back end has threads of its own.
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  // dlopen would expand a name such as $LIB in the path, so such a folder is named through
  // /proc/self/fd. That descriptor stays open, for the plug-in to find its own folder.
  std::filesystem::path loaded = path;
  if (folder.native().find('$') != std::string::npos)
    loaded = absl::StrFormat("/proc/self/fd/%d/%s", open(folder.c_str(), O_PATH | O_CLOEXEC),
                             path.filename().native());
  void* library = dlopen(loaded.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    return absl::NotFoundError(
        absl::StrFormat("this installation has no usable %s plug-in: %s", name, dlerror()));
  }
  const auto* plugin = static_cast<const Plugin*>(dlsym(library, "rankmux_plugin"));
  if (plugin == nullptr || plugin->version != kPluginVersion) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "%s is not a rankmux plug-in of version %d", path.string(), kPluginVersion));
  }
  return plugin;
}

}  // namespace rankmux
