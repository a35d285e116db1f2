#ifndef RANKMUX_CLIENT_CP2K_SPARSE_REMOTE_PRODUCT_H_
#define RANKMUX_CLIENT_CP2K_SPARSE_REMOTE_PRODUCT_H_

#include <array>
#include <cstdint>

#include "client/cp2k/groups/group_call.h"
#include "client/cp2k/sparse/blocks.h"
#include "client/cp2k/sparse/call.h"

namespace rankmux::cp2k::sparse {

// This rank's blocks of a call. B has none of its own if it is the same matrix as A.
struct Operands {
  LocalBlocks a, b, c;
};

struct RemoteResult {
  NewBlocks blocks;   // Valid until the next group call.
  int64_t flops = 0;  // As the library would tell them.
  uint64_t own_flops = 0;
};

// The steps of a group call from after its survey: the ranks stage their blocks, the leader has the
// product computed, and each rank gets its share. CP2K's data is left as it is. The result is valid
// unless group.failure() is set.
RemoteResult MultiplyInDaemon(const Call& call, const Operands& operands, GroupCall& group);

}  // namespace rankmux::cp2k::sparse

#endif  // RANKMUX_CLIENT_CP2K_SPARSE_REMOTE_PRODUCT_H_
