#ifndef RANKMUX_NODE_RANK_TABLE_H_
#define RANKMUX_NODE_RANK_TABLE_H_

#include <atomic>
#include <cstdint>
#include <span>
#include <string>

#include "node/lock_file.h"

namespace rankmux::node {

// Tells the ranks of a job step which of them have the shim on this node, and with which settings,
// without a message that a rank without it would never answer.
//
// All ranks get the same answers, whenever they ask: a rank that is asked for before it has entered
// is barred, and stays absent even in its own eyes.
class RankTable {
 public:
  // Throws if the job's directory cannot be used.
  RankTable(const std::string& step, int ranks);

  void Enter(int rank, uint64_t settings);

  // Whether all these ranks have entered with these settings.
  bool Has(std::span<const int> ranks, uint64_t settings);

 private:
  LockFile file_;
  std::span<std::atomic<uint64_t>> entries_;
};

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_RANK_TABLE_H_
