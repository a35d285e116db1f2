#ifndef RANKMUX_TOOLS_COMMON_PRELOAD_H_
#define RANKMUX_TOOLS_COMMON_PRELOAD_H_

namespace rankmux::tools {

// Adds the CP2K shim to LD_PRELOAD of this process.
void PreloadShim();

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_PRELOAD_H_
