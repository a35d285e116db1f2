#ifndef RANKMUX_TOOLS_COMMON_BAD_INPUT_H_
#define RANKMUX_TOOLS_COMMON_BAD_INPUT_H_

#include <string>

#include "rankmux/error.h"

namespace rankmux::tools {

// An exception that makes the command exit with status 2.
inline Error BadInput(const std::string& message) { return {RANKMUX_INVALID_ARGUMENT, message}; }

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_BAD_INPUT_H_
