#ifndef RANKMUX_CLIENT_CP2K_DENSE_REHEARSAL_H_
#define RANKMUX_CLIENT_CP2K_DENSE_REHEARSAL_H_

namespace rankmux::cp2k::dense {

// Makes the daemon load its libraries, which takes over a second from a cold disk, while CP2K is
// busy otherwise. It posts a small eigenproblem, and does not wait for it. Later calls do nothing.
void Rehearse();

}  // namespace rankmux::cp2k::dense

#endif  // RANKMUX_CLIENT_CP2K_DENSE_REHEARSAL_H_
