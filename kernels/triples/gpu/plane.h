// What the triples kernels work on.

#ifndef RANKMUX_KERNELS_TRIPLES_GPU_PLANE_H_
#define RANKMUX_KERNELS_TRIPLES_GPU_PLANE_H_

#include <cstdint>

#include "kernels/gpu/runtime.h"
#include "kernels/triples/energy.h"
#include "kernels/triples/gpu/tuning.h"
#include "kernels/triples/layout.h"

namespace rankmux::triples::gpu {

using namespace rankmux::gpu;  // NOLINT(google-build-using-namespace): the kernels' language.

// The tuples of a box that have the same a: the work of one launch. All pointers are to device
// memory.
struct Plane {
  // Each (b, c) of the box has an index, its place, whether or not (a, b, c) is one of its tuples.
  RANKMUX_HOST_DEVICE int places() const { return box.spans[kB].size() * box.spans[kC].size(); }
  RANKMUX_HOST_DEVICE int PlaceOf(int b, int c) const {
    return (b - box.spans[kB].begin) * box.spans[kC].size() + c - box.spans[kC].begin;
  }
  RANKMUX_HOST_DEVICE double* W(int set, int place) const {
    return w + (set * places() + place) * layout.cube();
  }

  Layout layout;
  Box box;
  int a;
  Panels panels;
  double* w;  // One set has fewer than 2^31 doubles.

  const double* ei;
  const Holes* holes;
  int num_holes, partials_per_tuple;
  double* partials;  // [place][partial][set]
};

// Computes the W of every tuple of the plane.
void LaunchProducts(Stream& stream, const Plane& plane);

// Turns each W into partial energies. Places without a tuple get zeros.
void LaunchEnergies(Stream& stream, const Plane& plane);

}  // namespace rankmux::triples::gpu

#endif  // RANKMUX_KERNELS_TRIPLES_GPU_PLANE_H_
