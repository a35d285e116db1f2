// What the cost models know of the hardware behind a group call. The rates are constants, so that
// all ranks decide alike, and so does every run.

#ifndef RANKMUX_CLIENT_CP2K_GROUPS_MACHINE_H_
#define RANKMUX_CLIENT_CP2K_GROUPS_MACHINE_H_

#include <algorithm>
#include <cmath>

namespace rankmux::cp2k {

struct Machine {
  // Of one node, in each direction: that of a link of 100 Gbit/s.
  static constexpr double kNetworkBytesPerSecond = 10e9;

  // How many calls like this one want a GPU at the same time, if each uses `daemons` daemons.
  double GroupsOnGpu(double daemons = 1) const {
    return std::max(1.0, ranks_per_gpu * daemons / ranks);
  }

  // For work that an H100 does at `rate`. Cards for graphics have a few hundredths of its FP64.
  double GpuSeconds(double flops, double rate) const {
    return flops / (has_weak_fp64 ? 0.4e12 : rate);
  }

  // For bytes that a node's ranks copy together. Beyond 8 cores the memory bounds that.
  double CopySeconds(double bytes) const { return bytes / (5e9 * std::min(cores() / nodes, 8.0)); }

  // For an exchange of small records between all ranks, beyond what it takes within a node.
  double ExchangeSeconds() const { return nodes > 1 ? 5e-6 * std::log2(ranks) + 20e-9 * ranks : 0; }

  // For a step in which each rank talks to many. `each` is the time per rank, up to 16 ranks.
  double AllToAllSeconds(double each) const { return each * std::min(ranks, 4 * std::sqrt(ranks)); }

  double cores() const { return ranks * threads; }

  double ranks = 1, threads = 1, nodes = 1;  // Of the call.
  double ranks_per_gpu = 1;                  // Of the job.
  bool has_weak_fp64 = false;
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GROUPS_MACHINE_H_
