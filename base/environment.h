#ifndef RANKMUX_BASE_ENVIRONMENT_H_
#define RANKMUX_BASE_ENVIRONMENT_H_

#include <cstdlib>
#include <optional>
#include <string>

namespace rankmux {

// The value of an environment variable. One that is set to the empty string counts as unset.
inline std::optional<std::string> GetEnv(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace rankmux

#endif  // RANKMUX_BASE_ENVIRONMENT_H_
