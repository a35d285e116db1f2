#ifndef RANKMUX_KERNELS_PW_WORKSPACE_H_
#define RANKMUX_KERNELS_PW_WORKSPACE_H_

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "kernels/pw/field.h"
#include "kernels/pw/points.h"
#include "kernels/pw/steps.h"

namespace rankmux::pw {

// Moves the fields of one call between the ranks' boxes and lists, whole grids and spectra. It is
// the same on the CPU and the GPU. Errors stick as in Steps.
class Workspace {
 public:
  // Some of the device's memory. Later steps reuse it once the last Scratch is gone.
  using Scratch = std::shared_ptr<void>;

  struct Grid {
    double* values() const { return static_cast<double*>(memory.get()); }

    Int3 size;
    Scratch memory;
  };

  // A field in reciprocal space.
  struct Coefficients {
    WaveSource source;
    Scratch memory;
  };

  explicit Workspace(Steps& steps) : steps_(steps) {}

  Scratch Allocate(size_t bytes);

  // REQUIRES: field.is_real().
  Grid Fold(const Field& field);
  void Spread(const Grid& grid, const Field& field);

  Coefficients Forward(const Grid& grid);
  Grid Backward(const WaveSum& sum);

  // These take a field in either form.
  Coefficients Read(const Field& field);
  void Write(const WaveSum& sum, const Field& field);

  // Has the start of `memory` copied to the host in Finish.
  void Return(const Scratch& memory, std::span<double> on_host);

  // Writes the outputs that lie in host memory, and waits.
  absl::Status Finish();

 private:
  struct Allocation {
    void* data;
    size_t bytes;
  };

  // Arrays of the host, with a place for each on the device.
  struct Staging {
    Scratch memory;
    std::vector<Steps::Copy> copies;
  };

  Staging Stage(std::span<const std::span<double>> arrays);
  Staging Stage(const Field& field, std::vector<PlacedBox>& boxes);

  Steps& steps_;
  std::vector<std::shared_ptr<Allocation>> allocations_;
  std::vector<Staging> outputs_;
};

// Adds a term to a sum.
void Add(WaveSum& sum, const Workspace::Coefficients& term, int derivative = kNoDerivative,
         double scale = 1);

// Engine::Run, for any Steps.
absl::Status RunTransform(const Transform& transform, Steps& steps);

}  // namespace rankmux::pw

#endif  // RANKMUX_KERNELS_PW_WORKSPACE_H_
