// What the triples kernels work on. All pointers are to device memory.

#ifndef RANKMUX_KERNELS_TRIPLES_GPU_DEVICE_BOX_H_
#define RANKMUX_KERNELS_TRIPLES_GPU_DEVICE_BOX_H_

#include <cstdint>

#include "kernels/gpu/runtime.h"
#include "kernels/triples/gpu/tuning.h"
#include "kernels/triples/holes.h"
#include "kernels/triples/layout.h"

namespace rankmux::triples::gpu {

using namespace rankmux::gpu;  // NOLINT(google-build-using-namespace): the kernels' language.

// The tuples of one launch: a box, or some of its values of a.
struct DeviceBox {
  // Each (a, b, c) of the spans has a place, whether or not it is a tuple of the box.
  RANKMUX_HOST_DEVICE int places() const {
    return box.spans[kA].size() * box.spans[kB].size() * box.spans[kC].size();
  }

  Layout layout;
  Box box;
  Panels panels;
  const double* ei;
  const Holes* holes;
  int num_holes;

  double* scratch;   // ScratchPerPlace doubles for each place.
  double* partials;  // [partial][set]
  int num_partials;
};

// Whether this runtime has kernels for open shells and for factors.
bool HasAllKernels();

int64_t ScratchPerPlace(const Layout& layout, const SpinCase& spin_case);

// Adds the energies of the tuples to the partials, which it divides them among in a fixed way.
void LaunchTuples(Stream& stream, const DeviceBox& work);

// A panel of pairs that is built from factors; see fitted_pairs.h.
struct FittedPanel {
  Layout layout;
  Records records;
  Panel singles_of_y, singles_of_z;
  Panel pairs, mirror;  // Those of (y, z), and of (z, y).
};

// Builds both `panel.pairs` and `panel.mirror`.
void LaunchFitting(Stream& stream, const FittedPanel& panel);

}  // namespace rankmux::triples::gpu

#endif  // RANKMUX_KERNELS_TRIPLES_GPU_DEVICE_BOX_H_
