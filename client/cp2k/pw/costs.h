// Whether an operation on fields is worth sending. The rates are constants, so that all ranks
// decide alike, and so does every run.

#ifndef RANKMUX_CLIENT_CP2K_PW_COSTS_H_
#define RANKMUX_CLIENT_CP2K_PW_COSTS_H_

#include <algorithm>
#include <cstdint>

namespace rankmux::cp2k::pw {

// Whether the size of the grid alone shows that a call is too small.
inline bool IsTiny(int64_t points) { return points < 40'000; }

struct Costs {
  // What CP2K takes at least. Each FFT has an exchange between all ranks.
  double Cp2kSeconds() const { return ffts * (12e-9 * points / (ranks * threads) + 10e-6 * ranks); }

  // The other groups of the node want the daemon and the bus at the same time.
  double ServedSeconds() const {
    const double groups = std::max(1.0, ranks_on_node / ranks), bytes = 8 * grids * points;
    return 400e-6 * std::max(1.0, groups / 2) + bytes / (8e9 * std::min(ranks * threads, 10.0)) +
           groups * bytes / 40e9;
  }

  bool Pays() const { return ServedSeconds() < Cp2kSeconds(); }

  double points;
  double ffts;   // CP2K's work, in FFTs of the grid.
  double grids;  // What crosses the bus, in real grids.
  double ranks, threads, ranks_on_node;
};

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_COSTS_H_
