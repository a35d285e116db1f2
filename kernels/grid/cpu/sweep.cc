// A vector holds neighbouring columns along x, each with its own range of z. The polynomial is
// narrowed one coordinate at a time: to (y, z) for each strip, and to z for each row of it. That
// leaves degree + 1 multiply-adds for a vector of points. Integrate is the transpose.

#include "kernels/grid/cpu/sweep.h"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>
#include <vector>

// Arrays of vectors need a size that is known when compiling, and older x86 sets gain little.
#define HWY_DISABLED_TARGETS                                                                   \
  (HWY_ALL_SVE | HWY_RVV | HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | \
   HWY_AVX10_2)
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

// Degrees up to this one have loops of their own, unrolled.
constexpr int kMaxUnrolledDegree = 8;

HWY_INLINE Vec Splat(double x) { return hn::Set(kTag, x); }

// A stretch of one periodic image along z.
struct Stretch {
  Range offsets;
  int corner;
};

// Tables of one task, by offset from the start of its box.
struct Scratch {
  static constexpr int kLength = 2 * (kMaxRadiusSteps + 2 + kWidth);

  std::array<std::array<double, kLength>, 3> gaussians;
  std::array<double, kLength> z;
  std::array<std::array<int32_t, kWidth>, kLength> first, last;  // Of a strip's columns, by row.
  std::array<Range, kLength> any;                                // Covers all columns of the row.
  std::vector<Stretch> stretches;
};

template <bool kCollocate, bool kSkewed, class Degree>
class Sweep {
 public:
  using Coefficients = std::conditional_t<kCollocate, const double*, double*>;

  Sweep(const Tables& tables, const Footprint& footprint, Degree degree, const Strips& grid,
        Scratch& scratch)
      : stencils_(tables.stencils),
        lattice_(tables.lattices[footprint.level]),
        footprint_(footprint),
        centre_(footprint.outline.centre),
        degree_(degree),
        grid_(grid),
        scratch_(scratch) {}

  void Run(Coefficients coefficients) {
    Tabulate();
    std::array<Vec, NumCartesians(kBound)> moments;
    if constexpr (!kCollocate) std::fill_n(moments.begin(), NumCartesians(degree_), Splat(0));

    ForEachImage(footprint_, lattice_, 0, [&](Range xs, int corner) HWY_ATTR {
      for (int strip = xs.first / kWidth; strip <= xs.last / kWidth; ++strip) {
        const int x0 = strip * kWidth - corner;
        const Range lanes = (xs - strip * kWidth) & Range{0, kWidth - 1};
        const Vec x = hn::Iota(kTag, x0) - Splat(centre_[0]);
        const Vec gaussian = kSkewed ? Splat(1) : hn::LoadU(kTag, Gaussian(0, x0));
        Plane plane;
        for (int j = 0; j <= degree_; ++j) {
          for (int k = 0; j + k <= degree_; ++k) {
            Vec sum = Splat(0);
            if constexpr (kCollocate) {
              for (int i = degree_ - j - k; i >= 0; --i) {
                sum = hn::MulAdd(sum, x, Splat(coefficients[CartesianIndex(i, j, k)]));
              }
            }
            plane[PlanarIndex(j, k)] = sum * gaussian;
          }
        }
        SweepStrip(strip, x0, lanes, x, plane);
        if constexpr (!kCollocate) AddMoments(plane, x, gaussian, moments.data());
      }
    });

    if constexpr (!kCollocate) {
      for (int t = 0; t < NumCartesians(degree_); ++t) {
        coefficients[t] = hn::ReduceSum(kTag, moments[t]);
      }
    }
  }

 private:
  static constexpr int kBound = std::is_same_v<Degree, int> ? kMaxDegree : int{Degree()};
  using Plane = std::array<Vec, NumPlanar(kBound)>;  // A polynomial, or moments, in y and z.
  using Line = std::array<Vec, kBound + 1>;          // In z.

  // The tables start one vector before the box, where a strip may start.
  double* Gaussian(int axis, int offset) {
    return &scratch_.gaussians[axis][offset - footprint_.box[axis].first + kWidth];
  }

  void Tabulate() {
    const Box& box = footprint_.box;
    for (int d = 0; d < 3 && !kSkewed; ++d) {
      const Vec exponent = Splat(-footprint_.zetp * lattice_.metric[d][d]);
      for (int offset = box[d].first; offset <= box[d].last; offset += kWidth) {
        const Vec u = hn::Iota(kTag, offset) - Splat(centre_[d]);
        hn::StoreU(hn::Exp(kTag, exponent * u * u), kTag, Gaussian(d, offset));
      }
    }
    for (int z = box[2].first; z <= box[2].last; ++z) scratch_.z[z - box[2].first] = z - centre_[2];

    scratch_.stretches.clear();
    ForEachImage(footprint_, lattice_, 2, [&](Range zs, int corner) {
      for (int z = zs.first; z <= zs.last; z += GaussianWalk::kMaxSteps) {
        const Range part = zs & Range{z, z + GaussianWalk::kMaxSteps - 1};
        scratch_.stretches.push_back({part - corner, corner});
      }
    });
  }

  // Finds the ranges of a strip's columns, well before they are loaded as vectors.
  void FindColumns(int x0, Range lanes, Range y_offsets) {
    const Outline outline = footprint_.outline;
    for (int y = y_offsets.first; y <= y_offsets.last; ++y) {
      const int row = y - y_offsets.first;
      scratch_.first[row].fill(1);
      scratch_.last[row].fill(0);
      Range any = {INT32_MAX, INT32_MIN};
      for (int lane = lanes.first; lane <= lanes.last; ++lane) {
        const Range column = kSkewed || outline.is_sphere()
                                 ? SphereColumn(outline, lattice_.metric, x0 + lane, y)
                                 : StencilColumn(outline, stencils_, x0 + lane, y);
        if (column.empty()) continue;
        scratch_.first[row][lane] = column.first;
        scratch_.last[row][lane] = column.last;
        any = {std::min(any.first, column.first), std::max(any.last, column.last)};
      }
      scratch_.any[row] = any;
    }
  }

  void SweepStrip(int strip, int x0, Range lanes, Vec x, Plane& plane) {
    ForEachImage(footprint_, lattice_, 1, [&](Range ys, int corner) HWY_ATTR {
      const int degree = degree_;
      ys = ys & grid_.rows;
      FindColumns(x0, lanes, ys - corner);
      for (int row = 0; row < ys.size(); ++row) {
        if (scratch_.any[row].empty()) continue;
        const int offset = ys.first + row - corner;
        const Vec y = Splat(offset - centre_[1]);
        const Vec gaussian = Splat(kSkewed ? 1 : *Gaussian(1, offset));
        Line line;
#pragma GCC unroll 9
        for (int k = 0; k <= degree; ++k) {
          line[k] = Splat(0);
          if constexpr (kCollocate) {
            Vec sum = plane[PlanarIndex(degree - k, k)];
#pragma GCC unroll 9
            for (int j = degree - k - 1; j >= 0; --j) {
              sum = hn::MulAdd(sum, y, plane[PlanarIndex(j, k)]);
            }
            line[k] = sum * gaussian;
          }
        }
        for (const Stretch& stretch : scratch_.stretches) {
          const Range zs = stretch.offsets & scratch_.any[row];
          if (zs.empty()) continue;
          SweepColumns(row, zs, x, y, line,
                       grid_.At(strip, ys.first + row, zs.first + stretch.corner));
        }
        if constexpr (!kCollocate) {
          Vec weight = gaussian;
#pragma GCC unroll 9
          for (int j = 0; j <= degree; ++j, weight *= y) {
#pragma GCC unroll 9
            for (int k = 0; k <= degree - j; ++k) {
              plane[PlanarIndex(j, k)] = hn::MulAdd(line[k], weight, plane[PlanarIndex(j, k)]);
            }
          }
        }
      }
    });
  }

  HWY_INLINE void SweepColumns(int row, Range zs, Vec x, Vec y, Line& line, double* values) {
    const int degree = degree_;
    const hn::Rebind<int32_t, Tag> ints;
    const Vec centre = Splat(centre_[2]);
    const Vec first = hn::PromoteTo(kTag, hn::LoadU(ints, scratch_.first[row].data())) - centre;
    const Vec last = hn::PromoteTo(kTag, hn::LoadU(ints, scratch_.last[row].data())) - centre;
    const double* coordinates = &scratch_.z[zs.first - footprint_.box[2].first];
    const double* gaussians = Gaussian(2, zs.first);

    // A GaussianWalk in each lane, which waits at the start of its column.
    Vec gaussian = Splat(0), ratio = Splat(0);
    if constexpr (kSkewed) {
      const Mat3& m = lattice_.metric;
      const Vec z = hn::Max(first, Splat(coordinates[0]));
      const Vec a = Splat(m[2][2]), b2 = Splat(2 * m[0][2]) * x + Splat(2 * m[1][2]) * y;
      const Vec c = (Splat(m[0][0]) * x + Splat(2 * m[0][1]) * y) * x + Splat(m[1][1]) * y * y;
      const auto used = first <= last;
      const Vec zetp = Splat(-footprint_.zetp);
      gaussian = hn::Exp(kTag, hn::IfThenElseZero(used, zetp * ((a * z + b2) * z + c)));
      ratio = hn::Exp(kTag, hn::IfThenElseZero(used, zetp * (a * (z + z + Splat(1)) + b2)));
    }

    for (int n = 0; n < zs.size(); ++n, values += kWidth) {
      const Vec z = Splat(coordinates[n]);
      const auto inside = hn::And(first <= z, z <= last);
      if constexpr (!kSkewed) gaussian = Splat(gaussians[n]);
      const Vec value = hn::Load(kTag, values);
      if constexpr (kCollocate) {
        Vec sum = line[degree];
#pragma GCC unroll 9
        for (int k = degree - 1; k >= 0; --k) sum = hn::MulAdd(sum, z, line[k]);
        hn::Store(hn::IfThenElse(inside, hn::MulAdd(sum, gaussian, value), value), kTag, values);
      } else {
        Vec term = hn::IfThenElseZero(inside, value * gaussian);
#pragma GCC unroll 9
        for (int k = 0; k <= degree; ++k, term *= z) line[k] += term;
      }
      if constexpr (kSkewed) {
        gaussian = hn::IfThenElse(inside, gaussian * ratio, gaussian);
        ratio = hn::IfThenElse(inside, ratio * Splat(damping_), ratio);
      }
    }
  }

  void AddMoments(const Plane& plane, Vec x, Vec weight, Vec* moments) const {
    for (int i = 0; i <= degree_; ++i, weight *= x) {
      for (int j = 0; i + j <= degree_; ++j) {
        for (int k = 0; i + j + k <= degree_; ++k) {
          Vec& moment = moments[CartesianIndex(i, j, k)];
          moment = hn::MulAdd(plane[PlanarIndex(j, k)], weight, moment);
        }
      }
    }
  }

  const int16_t* const stencils_;
  const Lattice& lattice_;
  const Footprint& footprint_;
  const Vec3 centre_;
  const Degree degree_;
  const Strips grid_;
  Scratch& scratch_;
  const double damping_ = kSkewed ? GaussianWalk::Damping(footprint_.zetp, lattice_.metric) : 0;
};

// Zeroed at first: lanes outside the box multiply whatever the tables hold by zero.
thread_local Scratch thread_scratch = {};

template <bool kCollocate, int kDegree = 0, class Coefficients>
void Dispatch(const Tables& tables, const Footprint& footprint, int degree,
              Coefficients coefficients, const Strips& grid) {
  const auto run = [&]<class Degree>(Degree d) HWY_ATTR {
    if (tables.orthorhombic) {
      Sweep<kCollocate, false, Degree>(tables, footprint, d, grid, thread_scratch)
          .Run(coefficients);
    } else {
      Sweep<kCollocate, true, Degree>(tables, footprint, d, grid, thread_scratch).Run(coefficients);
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
