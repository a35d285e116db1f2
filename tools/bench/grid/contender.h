// The two sides of `bench grid`, behind one interface so that both are fed and timed alike.

#ifndef RANKMUX_TOOLS_BENCH_GRID_CONTENDER_H_
#define RANKMUX_TOOLS_BENCH_GRID_CONTENDER_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "rankmux/client.h"
#include "tools/workloads/grid.h"

namespace rankmux::tools {

// Computes on the task list of one capture, in the memory that suits it best.
class GridContender {
 public:
  struct Arrays {
    std::span<double> pab, hab, forces, virial;
    std::vector<std::span<double>> grids;
  };

  virtual ~GridContender() = default;

  // Replaces the task list, as CP2K does for each new geometry.
  virtual void Create() = 0;
  virtual void Collocate() = 0;

  // With forces if gradient_degree is 1, and the virial too if it is 2.
  virtual void Integrate(int gradient_degree) = 0;

  const Arrays& arrays() const { return arrays_; }

 protected:
  Arrays arrays_;
};

// Both keep a reference to the capture. With `tau` they work on the kinetic energy density.
std::unique_ptr<GridContender> NewRankmuxContender(const Client& client, const GridCapture& capture,
                                                   bool tau);

// Loads a library that exports CP2K's grid API, for good. The library trusts its input, so the
// capture must have been accepted by the daemon.
std::unique_ptr<GridContender> NewPeerContender(const std::string& library,
                                                const GridCapture& capture, bool tau);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_BENCH_GRID_CONTENDER_H_
