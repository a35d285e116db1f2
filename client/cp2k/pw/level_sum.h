#ifndef RANKMUX_CLIENT_CP2K_PW_LEVEL_SUM_H_
#define RANKMUX_CLIENT_CP2K_PW_LEVEL_SUM_H_

#include <cstddef>
#include <span>
#include <vector>

#include "client/cp2k/groups/group_call.h"
#include "client/cp2k/pw/operation.h"

namespace rankmux::cp2k::pw {

// Adds up the levels of a density between nodes. The ranks' boxes overlap, and are often whole
// grids, so sending them would take many times the bytes. Instead the daemon of each node adds up
// that node's boxes, and each rank gets a slab of every node's sum, and adds those.
class LevelSum {
 public:
  // Collective. Unless the group call fails, it replaces the operation's inputs by this rank's
  // slabs, which last as long as this object.
  LevelSum(Operation& operation, GroupCall& steps, bool repeats);

 private:
  struct Staged {
    std::array<Place, Operation::kMaxParts> levels;
    client::Region slabs;  // Of the ranks that it is the proxy of, in order.
  };

  // Some planes along z.
  Place SlabOf(size_t level, int rank) const;
  size_t SlabValuesOf(int rank) const;  // Of all levels.

  Staged Stage(const client::Group& group, bool repeats);
  void AddOnNode(const client::Group& group, std::span<const Staged> ranks) const;
  void AddBetweenNodes();

  Operation& operation_;
  GroupCall& steps_;
  const int ranks_ = steps_.communicator().size();
  std::span<const double> node_sums_;
  std::vector<double> sums_;  // This rank's slabs from each node.
};

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_LEVEL_SUM_H_
