#ifndef RANKMUX_TOOLS_COMMON_HEADROOM_H_
#define RANKMUX_TOOLS_COMMON_HEADROOM_H_

#include <optional>
#include <string>

namespace rankmux::tools {

// Says which limit is so tight that launchers and a daemon could take processes, threads or
// descriptors that the job itself needs. Empty if none is.
std::optional<std::string> LackOfHeadroom();

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_HEADROOM_H_
