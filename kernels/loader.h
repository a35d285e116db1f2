#ifndef RANKMUX_KERNELS_LOADER_H_
#define RANKMUX_KERNELS_LOADER_H_

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "kernels/backend.h"

namespace rankmux {

// Opens the back end `name` from its plug-in in `folder`. The plug-in stays loaded for good.
absl::StatusOr<std::unique_ptr<Backend>> LoadBackend(const std::filesystem::path& folder,
                                                     const std::string& name);

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_LOADER_H_
