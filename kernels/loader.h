#ifndef RANKMUX_KERNELS_LOADER_H_
#define RANKMUX_KERNELS_LOADER_H_

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/backend.h"

namespace rankmux {

// Loads librankmux_NAME.so from `folder`, for good.
absl::StatusOr<const Plugin*> LoadPlugin(const std::filesystem::path& folder,
                                         const std::string& name);

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_LOADER_H_
