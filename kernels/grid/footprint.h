// Which grid points a task touches. CP2K has two rules, and its validation tells them apart:
//
//   stencil   in an orthorhombic list, for tasks with no border mask. The shape is a little larger
//             than the sphere and depends only on the rounded radius, so it is tabulated.
//   sphere    for all others: the points within the radius, less the masked borders.
//
// Both shapes are convex along z, so a column (x, y) meets them in one range. Sweeps ask for
// nothing else, which makes collocate and integrate use the same points on every back end.
//
// An "offset" counts grid steps from the task's corner, the grid point just below its centre,
// without wrapping. An "index" is a position in the local grid.

#ifndef RANKMUX_KERNELS_GRID_FOOTPRINT_H_
#define RANKMUX_KERNELS_GRID_FOOTPRINT_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/backend/host_device.h"
#include "kernels/grid/cartesian.h"
#include "kernels/grid/lattice.h"

namespace rankmux::grid {

// Both ends are included.
struct Range {
  int first = 0;
  int last = -1;

  constexpr bool empty() const { return first > last; }
  constexpr int size() const { return last - first + 1; }
  constexpr bool Contains(int i) const { return first <= i && i <= last; }
  constexpr Range operator&(const Range& other) const {
    return {std::max(first, other.first), std::min(last, other.last)};
  }
  constexpr Range operator+(int shift) const { return {first + shift, last + shift}; }
  constexpr Range operator-(int shift) const { return {first - shift, last - shift}; }
};

// A mask with bit i set for each i of `range` that is in [0, size).
constexpr uint32_t BitsOf(const Range& range, int size) {
  const auto below = [&](int n) {
    return static_cast<uint32_t>((uint64_t{1} << std::min(std::max(n, 0), size)) - 1);
  };
  return below(range.last + 1) & ~below(range.first);
}

using Box = std::array<Range, 3>;

// The shape of a task: all that is needed to find which points of a column lie inside it.
struct Outline {
  int32_t stencil;  // Where its table starts in Tables::stencils.
  int32_t pitch;    // The edge of that table, or zero under the sphere rule.
  double squared_radius;
  Vec3 centre;  // From the corner, in grid steps.

  constexpr bool is_sphere() const { return pitch == 0; }
};

struct Footprint {
  Outline outline = {};
  double zetp = 0;   // The exponent of the product.
  Int3 corner = {};  // As an index, wrapped into one period.
  Box box = {};      // The offsets that can be touched. Empty for a task that is dropped.
  uint8_t level = 0;
  uint8_t border_mask = 0;
  uint8_t degree = 0;  // Of the product's polynomial, without derivatives.
};

// A stencil is a square table: for the folded distances (y, x), how far the column reaches along z,
// or -1. Its last row and column lie outside the shape and stand for everything beyond.
constexpr int StencilPitch(int radius_in_steps) { return radius_in_steps + 2; }

// The folded distance of an offset. The grid planes on both sides of the centre, at offsets 0 and
// 1, have distance zero. Unfolded gives all offsets up to a distance.
constexpr int Folded(int offset) { return std::max(-offset, offset - 1); }
constexpr Range Unfolded(int reach) { return {-reach, reach + 1}; }

// Beyond this exponent a Gaussian is lost in rounding, whatever polynomial goes with it. Cutting
// spheres there keeps the recurrence of GaussianWalk from underflowing.
inline constexpr double kNegligibleExponent = 200;

// Computes the footprint of a task whose first atom is at `a`, except for outline.stencil and
// degree, which Tables::FootprintOf fills in.
RANKMUX_HOST_DEVICE Footprint Place(const Task& task, const Vec3& a, double za, double zb,
                                    const Lattice& lattice, bool orthorhombic) {
  Footprint footprint = {.zetp = za + zb,
                         .level = static_cast<uint8_t>(task.level),
                         .border_mask = static_cast<uint8_t>(task.border_mask)};
  if (task.radius < lattice.least_radius) return footprint;

  // Centres often lie on a grid plane. These are CP2K's expressions, which break the tie its way.
  const auto times = [](const Vec3& v, const Mat3& m) {
    return Vec3{v[0] * m[0][0] + v[1] * m[1][0] + v[2] * m[2][0],
                v[0] * m[0][1] + v[1] * m[1][1] + v[2] * m[2][1],
                v[0] * m[0][2] + v[1] * m[1][2] + v[2] * m[2][2]};
  };
  const double f = zb / footprint.zetp;
  const Vec3 p = {a[0] + f * task.rab[0], a[1] + f * task.rab[1], a[2] + f * task.rab[2]};
  const Vec3 g = times(p, lattice.dh_inv);
  const Vec3 corner = {std::floor(g[0]), std::floor(g[1]), std::floor(g[2])};
  const Vec3 below = times(corner, lattice.dh);
  Outline& outline = footprint.outline;
  outline.centre = times({p[0] - below[0], p[1] - below[1], p[2] - below[2]}, lattice.dh_inv);
  for (int d = 0; d < 3; ++d) {
    footprint.corner[d] =
        Wrap(static_cast<int>(corner[d]) - lattice.shift_local[d], lattice.npts_global[d]);
  }

  if (orthorhombic && task.border_mask == 0) {
    const int steps = lattice.RadiusInSteps(task.radius);
    const double radius = steps * lattice.finest_step;
    outline.pitch = StencilPitch(steps);
    for (int d = 0; d < 3; ++d) footprint.box[d] = Unfolded(lattice.Reach(radius * radius, d));
    return footprint;
  }
  outline.squared_radius =
      std::fmin(task.radius * task.radius, kNegligibleExponent / footprint.zetp);
  for (int d = 0; d < 3; ++d) {
    const double reach = std::sqrt(outline.squared_radius) * lattice.steps_per_bohr[d] + 0.01;
    footprint.box[d] = {static_cast<int>(std::ceil(outline.centre[d] - reach)),
                        static_cast<int>(std::floor(outline.centre[d] + reach))};
  }
  return footprint;
}

// The task's window along an axis: the indices of the local grid, less its masked borders.
RANKMUX_HOST_DEVICE Range Window(const Footprint& footprint, const Lattice& lattice, int axis) {
  const int border = lattice.border_width[axis];
  const int lower = (footprint.border_mask >> (2 * axis) & 1) * border;
  const int upper = (footprint.border_mask >> (2 * axis + 1) & 1) * border;
  return {lower, std::min(lattice.npts_local[axis] - upper, lattice.npts_global[axis]) - 1};
}

// Calls visit(indices, corner) for each periodic image of the task that meets its window along an
// axis. Within that image, offset = index - corner.
template <class Visit>
RANKMUX_HOST_DEVICE void ForEachImage(const Footprint& footprint, const Lattice& lattice, int axis,
                                      Visit&& visit) {
  const Range window = Window(footprint, lattice, axis);
  const Range box = footprint.box[axis];
  const int period = lattice.npts_global[axis];
  int corner = Wrap(footprint.corner[axis] + box.first, period) - box.first;
  for (; corner + box.last >= 0; corner -= period) {
    const Range indices = (box + corner) & window;
    if (!indices.empty()) visit(indices, corner);
  }
}

// The squared distance from the centre along one column, as a function of the grid coordinate z.
struct Parabola {
  double a, b, c;  // a z^2 + 2 b z + c

  RANKMUX_HOST_DEVICE Parabola(const Mat3& metric, double x, double y)
      : a(metric[2][2]),
        b(std::fma(metric[0][2], x, metric[1][2] * y)),
        c(std::fma(std::fma(metric[0][0], x, 2 * metric[0][1] * y), x, metric[1][1] * y * y)) {}
};

// Evaluates a Gaussian along a column by a recurrence, with two multiplications a point, in a cell
// of any shape. The walk must start inside the sphere. Its error grows with the square of the
// number of steps, so it is restarted after at most kMaxSteps.
struct GaussianWalk {
  static constexpr int kMaxSteps = 64;

  double value = 0;
  double ratio = 0;

  GaussianWalk() = default;
  RANKMUX_HOST_DEVICE GaussianWalk(double zetp, const Parabola& p, double z)
      : value(std::exp(-zetp * std::fma(std::fma(p.a, z, 2 * p.b), z, p.c))),
        ratio(std::exp(-zetp * std::fma(p.a, 2 * z + 1, 2 * p.b))) {}

  // A step multiplies the value by the ratio, and then the ratio by this.
  static RANKMUX_HOST_DEVICE double Damping(double zetp, const Mat3& metric, int axis = 2) {
    return std::exp(-2 * zetp * metric[axis][axis]);
  }
};

// The offsets along z that the column at offsets (x, y) has inside the shape, borders aside.
RANKMUX_HOST_DEVICE Range StencilColumn(const Outline& outline, const int16_t* stencils, int x,
                                        int y) {
  const int edge = outline.pitch - 1;
  return Unfolded(stencils[outline.stencil + std::min(Folded(y), edge) * outline.pitch +
                           std::min(Folded(x), edge)]);
}

RANKMUX_HOST_DEVICE Range SphereColumn(const Outline& outline, const Mat3& metric, int x, int y) {
  const Parabola p(metric, x - outline.centre[0], y - outline.centre[1]);
  const double inverse = 1 / p.a;
  const double discriminant = std::fma(p.b, p.b, p.a * (outline.squared_radius - p.c));
  if (!(discriminant >= 0)) return {};
  const double root = std::sqrt(discriminant);
  return {static_cast<int>(std::ceil(std::fma(-root - p.b, inverse, outline.centre[2]))),
          static_cast<int>(std::floor(std::fma(root - p.b, inverse, outline.centre[2])))};
}

// False only if no point in a box of offsets lies inside the sphere.
RANKMUX_HOST_DEVICE bool MayTouch(const Outline& outline, const Mat3& metric, const Box& box) {
  // Descend towards the point of the box that is nearest to the centre. The squared distance is
  // convex, so its tangent plane there bounds it from below in the whole box.
  Vec3 low, high, u = {};
  const auto slope = [&](int d) {
    return metric[d][0] * u[0] + metric[d][1] * u[1] + metric[d][2] * u[2];
  };
  for (int d = 0; d < 3; ++d) {
    low[d] = box[d].first - outline.centre[d];
    high[d] = box[d].last - outline.centre[d];
  }
  for (int step = 0; step < 6; ++step) {
    const int d = step % 3;
    u[d] = std::clamp(u[d] - slope(d) / metric[d][d], low[d], high[d]);
  }
  double bound = 0;
  for (int d = 0; d < 3; ++d) bound += slope(d) * (2 * (slope(d) > 0 ? low[d] : high[d]) - u[d]);
  return bound <= outline.squared_radius * (1 + 1e-6);
}

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_FOOTPRINT_H_
