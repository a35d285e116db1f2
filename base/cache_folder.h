#ifndef RANKMUX_BASE_CACHE_FOLDER_H_
#define RANKMUX_BASE_CACHE_FOLDER_H_

#include <optional>
#include <string>

#include "base/environment.h"

namespace rankmux {

// The one place outside a job's directory where rankmux keeps files of its own: kernels that have
// been compiled at run time. Empty for a user without a home.
inline std::optional<std::string> KernelCacheFolder() {
  if (const auto cache = GetEnv("XDG_CACHE_HOME")) return *cache + "/rankmux/opencl";
  if (const auto home = GetEnv("HOME")) return *home + "/.cache/rankmux/opencl";
  return std::nullopt;
}

}  // namespace rankmux

#endif  // RANKMUX_BASE_CACHE_FOLDER_H_
