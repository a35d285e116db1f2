#ifndef RANKMUX_CLIENT_CP2K_GRID_TRIAL_H_
#define RANKMUX_CLIENT_CP2K_GRID_TRIAL_H_

namespace rankmux::cp2k {

// Whether CP2K's grid routines take the arguments and types of abi.h. A child process gives them a
// small problem with a known answer, so a wrong guess crashes only that child.
// REQUIRES: CP2K has not yet called grid_library_init.
bool GridRoutinesPassTrial();

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GRID_TRIAL_H_
