// What a command line tells of the CP2K that it will start.

#ifndef RANKMUX_TOOLS_RUN_CP2K_COMMAND_H_
#define RANKMUX_TOOLS_RUN_CP2K_COMMAND_H_

#include <optional>
#include <string>

#include "tools/common/process.h"

namespace rankmux::tools {

bool LooksLikeCp2k(const Words& command);

// A CP2K that the command names, and that loads no library at all, and so no shim. The shim itself
// notices other static builds.
std::optional<std::string> FindFullyStaticCp2k(const Words& command);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_RUN_CP2K_COMMAND_H_
