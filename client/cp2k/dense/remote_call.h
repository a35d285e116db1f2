#ifndef RANKMUX_CLIENT_CP2K_DENSE_REMOTE_CALL_H_
#define RANKMUX_CLIENT_CP2K_DENSE_REMOTE_CALL_H_

#include <optional>
#include <span>

#include "client/cp2k/dense/call.h"
#include "client/cp2k/groups/group_call.h"

namespace rankmux::cp2k::dense {

// Both lie in shared memory, until the rank's next group call.
struct Results {
  Matrix c;
  std::span<const double> eigenvalues;
};

// The steps of a group call after its survey. It changes none of CP2K's data. The result is empty
// on all ranks if steps.failure() is set, or if the daemon finds no solution.
std::optional<Results> CallDaemon(const Call& call, const Communicator& communicator,
                                  GroupCall& steps);

}  // namespace rankmux::cp2k::dense

#endif  // RANKMUX_CLIENT_CP2K_DENSE_REMOTE_CALL_H_
