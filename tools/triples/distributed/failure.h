// An error as JSON, so that another process can throw it and exit with the same status.

#ifndef RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_FAILURE_H_
#define RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_FAILURE_H_

#include <stdexcept>
#include <string>

#include "base/system_limits.h"
#include "nlohmann/json.hpp"
#include "tools/common/bad_input.h"
#include "tools/common/ranks.h"

namespace rankmux::tools {

inline nlohmann::json FailureOf(const std::exception& error) {
  return {{"error", CauseOf(error)}, {"is_bad_input", ExitStatusOf(error) == 2}};
}

// Throws the failure that `message` has, if any, with `prefix` before its cause.
inline void ThrowFailure(const nlohmann::json& message, const std::string& prefix = "") {
  if (!message.contains("error")) return;
  const std::string cause = prefix + message.value("error", "");
  if (message.value("is_bad_input", false)) throw BadInput(cause);
  throw std::runtime_error(cause);
}

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_DISTRIBUTED_FAILURE_H_
