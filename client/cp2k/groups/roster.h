// Which ranks may be sent a message of the shim's. One without the shim would never answer, or
// would take it for a message of CP2K's.

#ifndef RANKMUX_CLIENT_CP2K_GROUPS_ROSTER_H_
#define RANKMUX_CLIENT_CP2K_GROUPS_ROSTER_H_

#include <optional>

#include "client/cp2k/groups/communicator.h"

namespace rankmux::cp2k {

// Enters this rank in the node's table, once MPI has started. CP2K must call a hook that does this
// before the collectives that lead up to its first group call. Later calls do nothing.
void EnterRoster();

// For a seam's function: makes the hooks that CP2K calls as it starts do that.
void EnterRosterEarly();

// If all ranks of the communicator are on this node, and have the shim with the same settings: a
// number that tells its leader from all others. All ranks get the same answer, without a message.
std::optional<int> LeaderOf(const Communicator& communicator);

// As Open MPI, MPICH and Slurm tell it. A count of the daemon's clients would vary from run to run.
int RanksOnNode();

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GROUPS_ROSTER_H_
