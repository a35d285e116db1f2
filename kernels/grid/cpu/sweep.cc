// The CPU's sweeps. One thread owns a task and goes through it strip by strip. The lanes of a
// vector are columns that are neighbours along x, each with its own range of z. The polynomial is
// evaluated one coordinate at a time: x for each strip, which leaves a PolynomialYZ in (y, z), and
// y for each row, which leaves a Line in z. A vector of points then costs degree + 1 multiply-adds.
// Integrate takes the transposed steps.
//
// Columns are short, so a sweep is bound by the cost of starting and ending their loops.

#include "kernels/grid/cpu/sweep.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "kernels/backend/highway_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/grid/cpu/sweep.cc"
#include "hwy/foreach_target.h"
// Must follow foreach_target.h.
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace rankmux::grid::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::ScalableTag<double>;
using Vec = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr int kWidth = hn::MaxLanes(kTag);

// Degrees up to this one have unrolled loops of their own: the template parameter Degree is then an
// integral_constant, and otherwise int.
constexpr int kMaxUnrolledDegree = 8;

template <class Degree>
constexpr int kBound = std::is_same_v<Degree, int> ? kMaxDegree : int{Degree()};

// Coefficients, or moments: in y and z, and in z alone.
template <class Degree>
using PolynomialYZ = std::array<Vec, NumPlanar(kBound<Degree>)>;
template <class Degree>
using Line = std::array<Vec, kBound<Degree> + 1>;

// The most points of a task's box along one axis, plus padding for the last vector.
constexpr int kMaxExtent = 2 * (kMaxRadiusSteps + 2) + kWidth;

using Ints = std::array<int32_t, kWidth>;

HWY_INLINE Vec Splat(double x) { return hn::Set(kTag, x); }
HWY_INLINE Vec Widen(const Ints& ints) {
  return hn::PromoteTo(kTag, hn::LoadU(hn::Rebind<int32_t, Tag>(), ints.data()));
}

// Collocate evaluates `plane` at y, times `weight`, into `line`. Integrate zeroes `line`.
template <bool kCollocate, class Degree>
HWY_INLINE void OpenRow(Degree degree, const PolynomialYZ<Degree>& plane, Vec y, Vec weight,
                        Line<Degree>& line) {
  const int highest = degree;
#pragma GCC unroll 9
  for (int k = 0; k <= highest; ++k) {
    line[k] = Splat(0);
    if constexpr (kCollocate) {
      Vec sum = plane[PlanarIndex(highest - k, k)];
#pragma GCC unroll 9
      for (int j = highest - k - 1; j >= 0; --j) sum = hn::MulAdd(sum, y, plane[PlanarIndex(j, k)]);
      line[k] = sum * weight;
    }
  }
}

template <bool kCollocate, class Degree>
HWY_INLINE void CloseRow(Degree degree, PolynomialYZ<Degree>& plane, Vec y, Vec weight,
                         const Line<Degree>& line) {
  const int highest = kCollocate ? -1 : int{degree};
#pragma GCC unroll 9
  for (int j = 0; j <= highest; ++j, weight *= y) {
#pragma GCC unroll 9
    for (int k = 0; k <= highest - j; ++k) {
      plane[PlanarIndex(j, k)] = hn::MulAdd(line[k], weight, plane[PlanarIndex(j, k)]);
    }
  }
}

// Collocate adds the task to one vector of grid values. Integrate adds those to the moments in
// `line`.
template <bool kCollocate, class Degree>
HWY_INLINE void SweepVector(Degree degree, Line<Degree>& line, Vec z, Vec gaussian,
                            hn::Mask<Tag> inside, double* values) {
  const int highest = degree;
  if constexpr (kCollocate) {
    Vec sum = line[highest];
#pragma GCC unroll 9
    for (int k = highest - 1; k >= 0; --k) sum = hn::MulAdd(sum, z, line[k]);
    hn::Store(hn::MulAdd(sum, hn::IfThenElseZero(inside, gaussian), hn::Load(kTag, values)), kTag,
              values);
  } else {
    const Vec value = hn::IfThenElseZero(inside, hn::Load(kTag, values));
#pragma GCC unroll 9
    for (int k = 0; k <= highest; ++k, gaussian *= z)
      line[k] = hn::MulAdd(value, gaussian, line[k]);
  }
}

// The part of a strip that one periodic image of a task covers.
struct Strip {
  double* data;
  int offset;  // The first lane's offset from the task's corner.
  Range lanes;
  Vec x;  // Each lane's distance from the task's centre, in grid steps.
};

// The sweep under the stencil rule. A stencil is symmetric, so each step serves two mirrored rows
// and two mirrored planes with one mask.
class StencilSweep {
 public:
  StencilSweep(const Tables& tables, const Footprint& footprint, const Strips& grid)
      : lattice_(tables.lattices[footprint.level]),
        footprint_(footprint),
        stencil_(tables.stencils + footprint.outline.stencil) {
    Tabulate(1, grid.row_size, rows_);
    Tabulate(2, kWidth, planes_);
  }

  Vec Gaussian(int axis, Vec u) const {
    return hn::Exp(kTag, Splat(-footprint_.zetp * lattice_.metric[axis][axis]) * u * u);
  }

  template <bool kCollocate, class Degree>
  void Run(Degree degree, const Strip& strip, PolynomialYZ<Degree>& plane) {
    const int count = FindColumns(strip);
    const int middle_row = -footprint_.box[1].first, middle_plane = -footprint_.box[2].first;
    for (int y = 0; y < count; ++y) {
      const int low = middle_row - y, high = middle_row + y + 1;
      Line<Degree> low_line, high_line;
      OpenRow<kCollocate>(degree, plane, Splat(rows_.u[low]), Splat(rows_.gaussian[low]), low_line);
      OpenRow<kCollocate>(degree, plane, Splat(rows_.u[high]), Splat(rows_.gaussian[high]),
                          high_line);
      double* const low_row = strip.data + rows_.position[low];
      double* const high_row = strip.data + rows_.position[high];
      const auto sweep_plane = [&](int i, hn::Mask<Tag> inside) HWY_ATTR {
        const Vec z = Splat(planes_.u[i]), gaussian = Splat(planes_.gaussian[i]);
        const int64_t position = planes_.position[i];
        SweepVector<kCollocate>(degree, low_line, z, gaussian, inside, low_row + position);
        SweepVector<kCollocate>(degree, high_line, z, gaussian, inside, high_row + position);
      };
      Vec left = Widen(reach_[y]);
      for (int z = 0, last = most_reach_[y]; z <= last; ++z, left -= Splat(1)) {
        sweep_plane(middle_plane - z, left >= Splat(0));
        sweep_plane(middle_plane + z + 1, left >= Splat(0));
      }
      CloseRow<kCollocate>(degree, plane, Splat(rows_.u[low]), Splat(rows_.gaussian[low]),
                           low_line);
      CloseRow<kCollocate>(degree, plane, Splat(rows_.u[high]), Splat(rows_.gaussian[high]),
                           high_line);
    }
  }

 private:
  // Tables for the rows or the planes of the task, indexed from the start of its box.
  struct Layers {
    std::array<double, kMaxExtent> u, gaussian;
    std::array<int64_t, kMaxExtent> position;
  };

  void Tabulate(int axis, int64_t stride, Layers& layers) const {
    const Range box = footprint_.box[axis];
    for (int i = 0; i < box.size(); i += kWidth) {
      const Vec u = hn::Iota(kTag, box.first + i) - Splat(footprint_.outline.centre[axis]);
      hn::StoreU(u, kTag, &layers.u[i]);
      hn::StoreU(Gaussian(axis, u), kTag, &layers.gaussian[i]);
    }
    const int period = lattice_.npts_global[axis];
    int index = Wrap(footprint_.corner[axis] + box.first, period);
    for (int i = 0; i < box.size(); ++i) {
      layers.position[i] = index * stride;
      if (++index == period) index = 0;
    }
  }

  // Fills reach_ and most_reach_ for a strip. Returns how many pairs of rows meet the stencil.
  int FindColumns(const Strip& strip) {
    const int pitch = footprint_.outline.pitch;
    Ints columns;
    for (int lane = 0; lane < kWidth; ++lane) {
      columns[lane] = strip.lanes.Contains(lane) ? Folded(strip.offset + lane) : pitch - 1;
    }
    const int nearest = std::ranges::min(columns);
    int y = 0;
    for (const int16_t* row = stencil_; row[nearest] >= 0; row += pitch, ++y) {
      for (int lane = 0; lane < kWidth; ++lane) reach_[y][lane] = row[columns[lane]];
      most_reach_[y] = row[nearest];
    }
    return y;
  }

  const Lattice& lattice_;
  const Footprint& footprint_;
  const int16_t* const stencil_;
  Layers rows_, planes_;
  std::array<Ints, kMaxExtent / 2> reach_;  // Along z, by folded y.
  std::array<int32_t, kMaxExtent / 2> most_reach_;
};

// The sweep under the sphere rule. Each lane follows the recurrence of GaussianWalk, which is valid
// in a cell of any shape.
class SphereSweep {
 public:
  SphereSweep(const Tables& tables, const Footprint& footprint, const Strips& grid)
      : lattice_(tables.lattices[footprint.level]),
        footprint_(footprint),
        row_size_(grid.row_size) {}

  static Vec Gaussian(int /*axis*/, Vec /*u*/) { return Splat(1); }

  template <bool kCollocate, class Degree>
  void Run(Degree degree, const Strip& strip, PolynomialYZ<Degree>& plane) const {
    ForEachImage(footprint_, lattice_, 1, [&](Range ys, int y_corner) HWY_ATTR {
      for (int row = ys.first; row <= ys.last; ++row) {
        const Columns columns = FindColumns(strip, row - y_corner);
        if (columns.any.empty()) continue;
        Line<Degree> line;
        OpenRow<kCollocate>(degree, plane, columns.y, Splat(1), line);
        ForEachImage(footprint_, lattice_, 2, [&](Range zs, int corner) HWY_ATTR {
          zs = zs & (columns.any + corner);
          for (int z = zs.first; z <= zs.last; z += GaussianWalk::kMaxSteps) {
            Walk<kCollocate>(degree, line, columns,
                             (zs & Range{z, z + GaussianWalk::kMaxSteps - 1}) - corner,
                             strip.data + row * row_size_ + int64_t{z} * kWidth);
          }
        });
        CloseRow<kCollocate>(degree, plane, columns.y, Splat(1), line);
      }
    });
  }

 private:
  // The columns in one row of a strip, one in each lane. b and c are as in Parabola, and first and
  // last as from SphereColumn.
  struct Columns {
    Vec y, b, c;
    Vec first, last;  // Offsets, infinite for a lane that is outside.
    Range any;        // Covers all lanes.
  };

  HWY_INLINE Columns FindColumns(const Strip& strip, int offset) const {
    const Mat3& m = lattice_.metric;
    const Outline& outline = footprint_.outline;
    const Vec x = strip.x, y = Splat(offset - outline.centre[1]);
    const Vec b = hn::MulAdd(Splat(m[0][2]), x, Splat(m[1][2]) * y);
    const Vec c = hn::MulAdd(hn::MulAdd(Splat(m[0][0]), x, Splat(2 * m[0][1]) * y), x,
                             Splat(m[1][1]) * y * y);
    const Vec discriminant = hn::MulAdd(b, b, Splat(m[2][2]) * (Splat(outline.squared_radius) - c));
    const auto used = hn::And(
        discriminant >= Splat(0),
        hn::AndNot(hn::FirstN(kTag, strip.lanes.first), hn::FirstN(kTag, strip.lanes.last + 1)));
    if (hn::AllFalse(kTag, used)) return {y, b, c, Splat(INFINITY), Splat(-INFINITY), Range()};
    const Vec root = hn::Sqrt(hn::IfThenElseZero(used, discriminant));
    const Vec inverse = Splat(1 / m[2][2]), centre = Splat(outline.centre[2]);
    const Vec first =
        hn::IfThenElse(used, hn::Ceil(hn::NegMulAdd(root + b, inverse, centre)), Splat(INFINITY));
    const Vec last =
        hn::IfThenElse(used, hn::Floor(hn::MulAdd(root - b, inverse, centre)), Splat(-INFINITY));
    return {
        y,
        b,
        c,
        first,
        last,
        {static_cast<int>(hn::ReduceMin(kTag, first)), static_cast<int>(hn::ReduceMax(kTag, last))}};
  }

  // Sweeps the offsets `zs`. A lane's recurrence does not advance until its column begins.
  template <bool kCollocate, class Degree>
  HWY_INLINE void Walk(Degree degree, Line<Degree>& line, const Columns& columns, Range zs,
                       double* values) const {
    const Vec centre = Splat(footprint_.outline.centre[2]), a = Splat(lattice_.metric[2][2]);
    Vec offset = Splat(zs.first);
    const Vec first = hn::Max(columns.first, offset);
    const auto exponential = [&](Vec squared) HWY_ATTR {
      return hn::Exp(kTag,
                     hn::IfThenElseZero(first <= columns.last, Splat(-footprint_.zetp) * squared));
    };
    const Vec z = first - centre, b2 = columns.b + columns.b, damping = Splat(damping_);
    Vec gaussian = exponential(hn::MulAdd(hn::MulAdd(a, z, b2), z, columns.c));
    Vec ratio = exponential(hn::MulAdd(a, z + z + Splat(1), b2));
    for (int n = 0; n < zs.size(); ++n, values += kWidth, offset += Splat(1)) {
      const auto inside = hn::And(first <= offset, offset <= columns.last);
      SweepVector<kCollocate>(degree, line, offset - centre, gaussian, inside, values);
      gaussian *= hn::IfThenElse(inside, ratio, Splat(1));
      ratio *= hn::IfThenElse(inside, damping, Splat(1));
    }
  }

  const Lattice& lattice_;
  const Footprint& footprint_;
  const int64_t row_size_;
  const double damping_ = GaussianWalk::Damping(footprint_.zetp, lattice_.metric);
};

// The polynomial for collocate, and the moments for integrate.
template <bool kCollocate>
using Coefficients = std::conditional_t<kCollocate, const double*, double*>;

template <bool kCollocate, class Sweep, class Degree>
HWY_NOINLINE HWY_FLATTEN void SweepStrips(const Tables& tables, const Footprint& footprint,
                                          Degree degree, Coefficients<kCollocate> coefficients,
                                          const Strips& grid) {
  Sweep sweep(tables, footprint, grid);
  const int highest = degree;
  std::array<Vec, NumCartesians(kBound<Degree>)> moments;
  if constexpr (!kCollocate) std::fill_n(moments.begin(), NumCartesians(highest), Splat(0));

  ForEachImage(footprint, tables.lattices[footprint.level], 0, [&](Range xs, int corner) HWY_ATTR {
    const Range strips = Range{xs.first / kWidth, xs.last / kWidth} & grid.strips;
    for (int s = strips.first; s <= strips.last; ++s) {
      const int offset = s * kWidth - corner;
      const Vec x = hn::Iota(kTag, offset) - Splat(footprint.outline.centre[0]);
      Vec weight = sweep.Gaussian(0, x);
      PolynomialYZ<Degree> plane;
      for (int j = 0; j <= highest; ++j) {
        for (int k = 0; j + k <= highest; ++k) {
          Vec sum = Splat(0);
          for (int i = highest - j - k; i >= 0 && kCollocate; --i) {
            sum = hn::MulAdd(sum, x, Splat(coefficients[CartesianIndex(i, j, k)]));
          }
          plane[PlanarIndex(j, k)] = sum * weight;
        }
      }
      sweep.template Run<kCollocate>(
          degree, {grid.At(s), offset, (xs - s * kWidth) & Range{0, kWidth - 1}, x}, plane);
      for (int i = 0; i <= highest && !kCollocate; ++i, weight *= x) {
        for (int jk = 0; jk <= highest - i; ++jk) {
          for (int k = 0; k <= jk; ++k) {
            Vec& moment = moments[CartesianIndex(i, jk - k, k)];
            moment = hn::MulAdd(plane[PlanarIndex(jk - k, k)], weight, moment);
          }
        }
      }
    }
  });

  if constexpr (!kCollocate) {
    for (int t = 0; t < NumCartesians(highest); ++t)
      coefficients[t] = hn::ReduceSum(kTag, moments[t]);
  }
}

template <bool kCollocate, int kDegree = 0>
void Dispatch(const Tables& tables, const Footprint& footprint, int degree,
              Coefficients<kCollocate> coefficients, const Strips& grid) {
  const auto run = [&](auto d) HWY_ATTR {
    if (footprint.outline.is_sphere()) {
      SweepStrips<kCollocate, SphereSweep>(tables, footprint, d, coefficients, grid);
    } else {
      SweepStrips<kCollocate, StencilSweep>(tables, footprint, d, coefficients, grid);
    }
  };
  if constexpr (kDegree > kMaxUnrolledDegree) {
    run(degree);
  } else if (degree == kDegree) {
    run(std::integral_constant<int, kDegree>());
  } else {
    Dispatch<kCollocate, kDegree + 1>(tables, footprint, degree, coefficients, grid);
  }
}

}  // namespace

int VectorWidth() { return kWidth; }

void Collocate(const Tables& tables, const Footprint& footprint, int degree,
               const double* polynomial, const Strips& grid) {
  Dispatch<true>(tables, footprint, degree, polynomial, grid);
}

void Integrate(const Tables& tables, const Footprint& footprint, int degree, double* moments,
               const Strips& grid) {
  Dispatch<false>(tables, footprint, degree, moments, grid);
}

}  // namespace rankmux::grid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankmux::grid::cpu {

HWY_EXPORT(VectorWidth);
HWY_EXPORT(Collocate);
HWY_EXPORT(Integrate);

int VectorWidth() { return HWY_DYNAMIC_DISPATCH(VectorWidth)(); }

void Collocate(const Tables& tables, const Footprint& footprint, int degree,
               const double* polynomial, const Strips& grid) {
  HWY_DYNAMIC_DISPATCH(Collocate)(tables, footprint, degree, polynomial, grid);
}

void Integrate(const Tables& tables, const Footprint& footprint, int degree, double* moments,
               const Strips& grid) {
  HWY_DYNAMIC_DISPATCH(Integrate)(tables, footprint, degree, moments, grid);
}

}  // namespace rankmux::grid::cpu
#endif
