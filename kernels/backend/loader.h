#ifndef RANKMUX_KERNELS_BACKEND_LOADER_H_
#define RANKMUX_KERNELS_BACKEND_LOADER_H_

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/backend/backend.h"

namespace rankmux {

// Loads librankmux_NAME.so from `folder`. It is never unloaded.
absl::StatusOr<const Plugin*> LoadPlugin(const std::filesystem::path& folder,
                                         const std::string& name);

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_LOADER_H_
