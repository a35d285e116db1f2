#ifndef RANKMUX_CLIENT_CP2K_SPARSE_REMOTE_PRODUCT_H_
#define RANKMUX_CLIENT_CP2K_SPARSE_REMOTE_PRODUCT_H_

#include <cstdint>
#include <vector>

#include "client/cp2k/groups/group_call.h"
#include "client/cp2k/sparse/blocks.h"
#include "client/cp2k/sparse/call.h"
#include "client/cp2k/sparse/routes.h"

namespace rankmux::cp2k::sparse {

// What all ranks have agreed on, besides their teams.
struct Plan {
  std::vector<Position> positions;  // By rank.
  std::vector<int32_t> panels;      // From CutIntoPanels.
};

struct RemoteResult {
  NewBlocks blocks;   // Valid until the next group call.
  int64_t flops = 0;  // As the library would tell them.
  uint64_t own_flops = 0;
};

// The steps of a group call from after its survey. The ranks stage and exchange a panel while the
// daemons compute the one before, and at the end each rank gets its share. CP2K's data is left as
// it is. The result is valid unless steps.failure() is set.
RemoteResult MultiplyInDaemons(const Call& call, const Operands& operands, const Plan& plan,
                               GroupCall& steps);

}  // namespace rankmux::cp2k::sparse

#endif  // RANKMUX_CLIENT_CP2K_SPARSE_REMOTE_PRODUCT_H_
