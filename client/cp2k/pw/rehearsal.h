#ifndef RANKMUX_CLIENT_CP2K_PW_REHEARSAL_H_
#define RANKMUX_CLIENT_CP2K_PW_REHEARSAL_H_

#include <span>

namespace rankmux::cp2k::pw {

// For the grid seam, when CP2K has made a task list. `npts` has the three sizes of each level.
//
// An FFT's library may take half a second to plan the levels' sizes. So a rank that has led
// transforms on the finest level has the daemon transform nothing between them now, while CP2K is
// busy otherwise. It does not wait for that.
void RehearseTransforms(std::span<const int> npts);

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_REHEARSAL_H_
