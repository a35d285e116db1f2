// Which ranks may be sent a message of the shim's. One without the shim would never answer, or
// would take it for a message of CP2K's.

#ifndef RANKMUX_CLIENT_CP2K_GROUPS_ROSTER_H_
#define RANKMUX_CLIENT_CP2K_GROUPS_ROSTER_H_

#include <cstdint>

#include "client/cp2k/groups/communicator.h"

namespace rankmux::cp2k {

// Enters this rank in the node's table, once MPI has started. CP2K must call a hook that does this
// before the collectives that lead up to its first group call. Later calls do nothing.
void EnterRoster();

// For an Install...Seam function: has the hooks that CP2K calls as it starts call EnterRoster.
void EnterRosterEarly();

// The regions of so many ranks fit one request.
inline constexpr int kMostRanksOnNode = 256;

// Whether all ranks of the communicator have the shim, with the same settings. The table knows that
// of this node's, and --all-ranks promises it. All ranks get the same answer, without a message.
bool IsInReach(const Communicator& communicator);

// Both are of a world of one rank if MPI is unknown. REQUIRES: IsInReach has been called.
int WorldRank();
int WorldSize();

// An id that ranks share if they have the same host and the same job directory.
uint64_t ThisNode();

// As mpirun or srun, and the launcher, tell them. A count of the daemon's clients would vary from
// run to run.
int RanksOnNode();
int GpusOnNode();

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GROUPS_ROSTER_H_
