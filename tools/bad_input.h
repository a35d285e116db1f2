#ifndef RANKMUX_TOOLS_BAD_INPUT_H_
#define RANKMUX_TOOLS_BAD_INPUT_H_

#include <string>

#include "rankmux/error.h"

namespace rankmux::tools {

// Makes the command exit with status 2.
inline Error BadInput(const std::string& message) { return {RANKMUX_INVALID_ARGUMENT, message}; }

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_BAD_INPUT_H_
