// The terms of X (see energy.h), as up to four matrix products.
//
// A product fixes a and one of b and c, called h, and runs over the other, v. With s and u for
// their holes, the terms that share a shape are merged into one sum of twice the length:
//
//   long    [i, s | v, u] = A_a[i, s] . B_hv[u] + A_h[s, i] . B_av[u]
//   short   [s, u | v, i] = A_h[s, u] . B_va[i]
//
// Row indices are left of the bar and column indices right. No product spans several a, so a
// lexicographic range of tuples gives wide products. Each is stored as it is, column by column, and
// they are added up only when they are read. So none waits for another, or reads its target.

#ifndef RANKMUX_KERNELS_TRIPLES_GPU_PRODUCTS_H_
#define RANKMUX_KERNELS_TRIPLES_GPU_PRODUCTS_H_

#include <cstdint>

#include "kernels/triples/gpu/device_box.h"

namespace rankmux::triples::gpu {

enum Shape : uint8_t { kLong, kShort };

// The rows are two holes, the first fastest. If the product is antisymmetric in them, it has only
// the rows in which the first is the lower.
RANKMUX_HOST_DEVICE constexpr bool IsTriangular(Spins spins, Shape shape) {
  return spins == Spins::kAlike || (spins == Spins::kMixed && shape == kShort);
}

struct Products {
  struct Sizes {
    int rows;    // Zero if the case has no product of this shape.
    int stride;  // Between columns. A complex one is two: its real parts, and its imaginary ones.
    int holes;   // The columns for each v.
    int64_t per_v;
  };

  Products(const Layout& layout, const SpinCase& spin_case) {
    const int is = layout.no[spin_case.spin_of_a], ss = layout.no[spin_case.spin_of_bc];
    for (const Shape shape : {kLong, kShort}) {
      const int holes = shape == kLong ? ss : is;
      int rows = shape == kLong ? is * ss : ss * ss;
      if (IsTriangular(spin_case.spins, shape)) rows = ss * (ss - 1) / 2;
      if (spin_case.spins == Spins::kAlike && shape == kShort) rows = 0;
      const int stride = RoundUp(rows, kLine);
      of[shape] = {rows, stride, holes, int64_t{stride} * holes * layout.width};
    }
  }

  // For one set and one role of h.
  RANKMUX_HOST_DEVICE int64_t per_place() const { return of[kLong].per_v + of[kShort].per_v; }

  // Where the columns of v begin. Those of the next v follow.
  RANKMUX_HOST_DEVICE double* Columns(const DeviceBox& work, int set, Shape shape, Role fixed,
                                      int a, int h, int v) const {
    const Span as = work.box.spans[kA], hs = work.box.spans[fixed],
               vs = work.box.spans[fixed == kB ? kC : kB];
    const int place = ((a - as.begin) * hs.size() + h - hs.begin) * vs.size() + v - vs.begin;
    const int array = 2 * set + (fixed == kC && !is_square ? 1 : 0);
    const int64_t before = array * per_place() + (shape == kShort ? of[kLong].per_v : 0);
    return work.scratch + before * work.places() + place * of[shape].per_v;
  }

  Sizes of[2];  // By Shape.

  // In a closed shell whose b and c have one span, the products for h = b and for h = c are two
  // triangles of one square, and are computed as one.
  bool is_square = false;
};

// Adds up the products, and turns them into partial energies.
void LaunchEnergies(Stream& stream, const DeviceBox& work, const Products& products);

}  // namespace rankmux::triples::gpu

#endif  // RANKMUX_KERNELS_TRIPLES_GPU_PRODUCTS_H_
