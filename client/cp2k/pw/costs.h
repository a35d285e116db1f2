// Whether an operation on fields is worth sending.

#ifndef RANKMUX_CLIENT_CP2K_PW_COSTS_H_
#define RANKMUX_CLIENT_CP2K_PW_COSTS_H_

#include <algorithm>
#include <cstdint>

#include "client/cp2k/groups/machine.h"

namespace rankmux::cp2k::pw {

// Whether the size of the grid alone shows that a call is too small.
inline bool IsTiny(int64_t points) { return points < 40'000; }

// Each node computes on whole grids, so more nodes only add transfers.
inline constexpr int kMostNodesForWholeGrids = 6;

struct Costs {
  double grid_bytes() const { return 8 * points; }

  // The share of a grid that other nodes have.
  double foreign() const { return 1 - 1 / machine.nodes; }

  // What CP2K takes at least. Each FFT has an exchange of complex values between all ranks.
  double Cp2kSeconds() const {
    return ffts * (12e-9 * points / machine.cores() + machine.AllToAllSeconds(10e-6)) +
           std::min(ffts, 8.0) * 2 * grid_bytes() / machine.nodes * foreign() /
               Machine::kNetworkBytesPerSecond;
  }

  // With whole grids on one GPU of each node. Other groups want it and its bus at the same time.
  double ServedSeconds() const {
    const double groups = machine.GroupsOnGpu(machine.nodes),
                 received = gathered * grid_bytes() * foreign();
    const double own = grids * grid_bytes() / machine.nodes;
    return 400e-6 * std::max(1.0, groups / 2) + machine.CopySeconds(own) / 2 +
           10 * machine.ExchangeSeconds() + received / Machine::kNetworkBytesPerSecond +
           groups * ((own + received) / 40e9 + machine.GpuSeconds(100 * ffts * points, 20e12));
  }

  // What is saved if each rank has only the functional evaluated, at its own points. All ranks of a
  // GPU do so at once.
  double PointwiseSavedSeconds() const {
    const double own_points = points / machine.ranks, bytes = 16 * pointwise_grids * own_points;
    return pointwise_seconds * own_points / machine.threads - 4 * machine.ExchangeSeconds() -
           machine.CopySeconds(bytes * machine.ranks / machine.nodes) -
           machine.ranks_per_gpu *
               (60e-6 + bytes / 40e9 + machine.GpuSeconds(100 * ffts * own_points, 20e12));
  }

  Machine machine;
  double points;
  double ffts;      // CP2K's work, in FFTs of the grid.
  double grids;     // What crosses the bus on one node, in real grids.
  double gathered;  // What of that each of several nodes needs whole.

  // For a functional: what a core takes for a point, and the values that it has there.
  double pointwise_seconds = 0, pointwise_grids = 0;
};

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_COSTS_H_
