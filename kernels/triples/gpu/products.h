// The terms of X (see energy.h), as up to four matrix products.
//
// A product fixes a and one of b and c, called h, and runs over the other, v. With s and u for
// their holes, the terms that share a shape are merged into one sum of twice the length:
//
//   long    Y_hv[i, s | u]  = A_a[i, s] . B_hv[u] + A_h[s, i] . B_av[u]
//   short   Y_hv[s, u | i] += A_h[s, u] . B_va[i]
//
//   X[i, j, k] = Y_bc[i, j, k] + Y_cb[i, k, j]
//
// The holes left of the bar make the rows, and v with the one right of it makes the columns. No
// product spans several a, so a lexicographic range of tuples gives wide products. Y is stored as
// the long product has it, column by column. The short one adds to each element at most once, so
// the result is the same on every run.

#ifndef RANKMUX_KERNELS_TRIPLES_GPU_PRODUCTS_H_
#define RANKMUX_KERNELS_TRIPLES_GPU_PRODUCTS_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/rounding.h"
#include "kernels/triples/gpu/device_box.h"

namespace rankmux::triples::gpu {

enum Shape : uint8_t { kLong, kShort };

// Numbers the rows of a product, which are pairs of holes (p, q).
//
// They come in bands of four values of p, and within a band p runs fastest. So 4 x 4 neighbours lie
// side by side, and a cube of Holes reads whole cache lines in each of its permutations. An
// antisymmetric product has only the triangle p < q, again with p fastest.
struct RowOrder {
  static constexpr int kBand = Holes::kCubeSide;

  struct Pair {
    int p, q;
  };

  RANKMUX_HOST_DEVICE int rows() const { return is_triangle ? ps * (ps - 1) / 2 : ps * qs; }

  RANKMUX_HOST_DEVICE static int InTriangle(int p, int q) { return q * (q - 1) / 2 + p; }
  RANKMUX_HOST_DEVICE int InBands(int p, int q) const {
    return BandStart(p) * qs + q * BandWidth(p) + p - BandStart(p);
  }
  RANKMUX_HOST_DEVICE static int BandStart(int p) { return p & -kBand; }
  RANKMUX_HOST_DEVICE int BandWidth(int p) const { return std::min(ps - BandStart(p), int{kBand}); }

  RANKMUX_HOST_DEVICE Pair PairOf(int row) const {
    if (is_triangle) {
      const int q = (1 + static_cast<int>(sqrt(8.0 * row + 1))) / 2;
      return {row - InTriangle(0, q), q};
    }
    const int start = BandStart(row / qs), rest = row - start * qs;
    return {start + rest % BandWidth(start), rest / BandWidth(start)};
  }

  int ps, qs;  // How many values each hole has.
  bool is_triangle;
};

struct Products {
  struct Sizes {
    RowOrder order;  // Of (s, i) in the long product, and of (s, u) in the short one.
    int holes;       // The columns for each v. Zero if the case has no product of this shape.
  };

  Products(const Layout& layout, const SpinCase& spin_case) {
    const int is = layout.no[spin_case.spin_of_a], ss = layout.no[spin_case.spin_of_bc];
    const bool are_alike = spin_case.spins == Spins::kAlike;
    of[kLong] = {{ss, is, are_alike}, ss};
    of[kShort] = {{ss, ss, spin_case.spins == Spins::kMixed}, are_alike ? 0 : is};
    stride = RoundUp(of[kLong].order.rows(), kLine);
    per_y = int64_t{stride} * ss * layout.width;
  }

  // Where Y_hv begins. That of the next v follows.
  RANKMUX_HOST_DEVICE double* Y(const DeviceBox& work, int set, Role fixed, int a, int h,
                                int v) const {
    const Span as = work.box.spans[kA], hs = work.box.spans[fixed],
               vs = work.box.spans[fixed == kB ? kC : kB];
    const int place = ((a - as.begin) * hs.size() + h - hs.begin) * vs.size() + v - vs.begin;
    const int array = 2 * set + (fixed == kC && !is_square ? 1 : 0);
    return work.scratch + (array * work.places() + place) * per_y;
  }

  Sizes of[2];  // By Shape.
  int stride;   // Between columns. A complex one is two: its real parts, and its imaginary ones.
  int64_t per_y;

  // In a closed shell whose b and c have one span, the products for h = b and for h = c are two
  // triangles of one square, and are computed as one.
  bool is_square = false;
};

// Turns the Y of each tuple into partial energies.
void LaunchEnergies(Stream& stream, const DeviceBox& work, const Products& products);

}  // namespace rankmux::triples::gpu

#endif  // RANKMUX_KERNELS_TRIPLES_GPU_PRODUCTS_H_
