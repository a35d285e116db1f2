// The basis transforms, between matrix blocks and what the sweeps work with.
//
// Whatever is done to the two functions of a task, their product is one Gaussian times a
// polynomial in u, the position relative to the product's centre. Collocate needs that polynomial:
//
//   pab  -sphi->  cab, over pairs of Cartesians  -products->  polynomial in u  -dh->  in grid steps
//
// Integrate goes back the same way from the moments of the grid values. "Products" are small tables
// that expand, for each axis, a power on A times a power on B in powers of u. Derivatives are
// taken in those tables, so all funcs share one code.
//
// A team of threads transforms a run of tasks of one shape, and each thread computes whole output
// elements. On a GPU the team is a thread block; on the CPU it is one thread. A Team offers
//
//   ForEach(n, m, f)   calls f(i, j) for all i < n and j < m, then waits for the whole team.

#ifndef RANKMUX_KERNELS_GRID_TRANSFORM_H_
#define RANKMUX_KERNELS_GRID_TRANSFORM_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/grid/cartesian.h"
#include "kernels/grid/operator.h"
#include "kernels/grid/tables.h"
#include "kernels/host_device.h"

namespace rankmux::grid {

// What a task, or a block, adds to the gradient of the energy.
struct Gradient {
  std::array<Vec3, 2> forces;  // On the first and the second atom of the block.
  Mat3 virial;
};

// The doubles of fast memory that one task of a run needs.
constexpr int ScratchPerTask(const Shape& shape) {
  const int na = shape.a.max + 1, nb = shape.b.max + 1;
  return 3 * (na * (na + 2) + nb * (nb + 2) + na * nb * (shape.degree() + kMaxExtraDegree + 1));
}
inline constexpr int kMaxScratchPerTask = ScratchPerTask({{0, kMaxL}, {0, kMaxL}});

// Tasks of one shape, with their arrays.
struct Run {
  Shape shape;
  int count;
  int degree;  // Of the polynomials and moments: that of the shape, plus derivatives.
  const Pair* pairs;
  double* cab;        // [count][a][b]
  double* cartesian;  // [count][NumCartesians(degree)], in powers of u.
  double* gridded;    // The same in powers of grid steps, for the sweeps.
  double* scratch;    // [count][ScratchPerTask(shape)]
};

template <class Team>
class Transform {
 public:
  RANKMUX_HOST_DEVICE Transform(const Tables& tables, const Run& run)
      : tables_(tables), run_(run), size_(NumCartesians(run.degree)) {}

  // Leaves the polynomials of op(a, b) in `gridded`.
  RANKMUX_HOST_DEVICE void ToPolynomials(const Operator& op, const double* pab) const {
    Decontract(pab);
    Expand(op, -1, run_.cartesian);
    ChangeCoordinates</*kMoments=*/false>(run_.cartesian, run_.gridded);
  }

  // Takes the moments in `gridded` and leaves the integrals of op(a, b) in `cab`. With a
  // gradient_degree of 1 it also computes forces from pab, and with 2 the virial too.
  RANKMUX_HOST_DEVICE void FromMoments(const Operator& op, int gradient_degree, const double* pab,
                                       Gradient* gradients) const {
    ChangeCoordinates</*kMoments=*/true>(run_.gridded, run_.cartesian);
    if (gradient_degree > 0) {
      Decontract(pab);
      Differentiate(op, gradient_degree > 1, gradients);
    }
    Integrate(op);
  }

 private:
  // Scratch holds the factors of side a, then those of side b, then the products.
  RANKMUX_HOST_DEVICE int Powers(bool b) const { return (b ? run_.shape.b : run_.shape.a).max + 1; }
  RANKMUX_HOST_DEVICE int FactorsSize(bool b) const { return 3 * Powers(b) * (Powers(b) + 2); }
  RANKMUX_HOST_DEVICE double* Factor(int task, bool b, int axis, int power) const {
    return run_.scratch + (task * ScratchPerTask(run_.shape) + (b ? FactorsSize(false) : 0) +
                           (axis * Powers(b) + power) * (Powers(b) + 2));
  }
  RANKMUX_HOST_DEVICE double* Product(int task, int axis, int a, int b) const {
    return run_.scratch +
           (task * ScratchPerTask(run_.shape) + FactorsSize(false) + FactorsSize(true) +
            ((axis * Powers(false) + a) * Powers(true) + b) * (run_.degree + 1));
  }
  RANKMUX_HOST_DEVICE double* Cab(int task) const { return &run_.cab[task * run_.shape.size()]; }

  // cab = weight overlap sphi^T pab sphi
  RANKMUX_HOST_DEVICE void Decontract(const double* pab) const {
    const int nb = run_.shape.b.size();
    Team::ForEach(run_.count, run_.shape.size(), [&](int task, int ab) {
      const Pair& pair = run_.pairs[task];
      const Primitive& a = tables_.primitives[pair.a];
      const Primitive& b = tables_.primitives[pair.b];
      const int stride_a = pair.swapped ? b.atom_nsgf : 1;
      const int stride_b = pair.swapped ? 1 : a.atom_nsgf;
      const double* block = pab + pair.block_offset;
      const double sum =
          tables_.Contract(a.by_cartesian + ab / nb, b.by_cartesian + ab % nb,
                           [&](int mu, int nu) { return block[mu * stride_a + nu * stride_b]; });
      Cab(task)[ab] = pair.weight * pair.overlap * sum;
    });
  }

  // Writes the polynomial in u that goes with the Gaussian when `side` acts on (u + shift)^power.
  static RANKMUX_HOST_DEVICE void ExpandFactor(const Side& side, int axis, int power, double shift,
                                               double zet, double* f) {
    int degree = 0;
    f[0] = 1;
    // f = scale (u + shift) f + slope df/du
    const auto raise = [&](double scale, double slope) {
      double below = 0;
      for (int t = 0; t <= degree; ++t) {
        const double derivative = t < degree ? (t + 1) * f[t + 1] : 0;
        const double old = f[t];
        f[t] = std::fma(scale, std::fma(shift, old, below), slope * derivative);
        below = old;
      }
      f[++degree] = scale * below;
    };
    for (int i = 0; i < power; ++i) raise(1, 0);
    for (int i = 0; i < side.derivatives[axis]; ++i) raise(-2 * zet, 1);
    if (side.factor_axis == axis) raise(1, 0);
    for (int t = 0; t < degree && side.slope_axis == axis; ++t) f[t] = (t + 1) * f[t + 1];
  }

  // Product(task, axis, a, b) gets a + b + term.Degree(axis) + 1 coefficients.
  RANKMUX_HOST_DEVICE void TabulateProducts(const Term& term) const {
    const int na = Powers(false), nb = Powers(true);
    Team::ForEach(3 * run_.count, na + nb, [&](int row, int power) {
      const int task = row / 3, axis = row % 3;
      const Pair& pair = run_.pairs[task];
      const bool b = power >= na;
      if (b) power -= na;
      ExpandFactor(b ? term.b : term.a, axis, power, (b ? pair.from_b : pair.from_a)[axis],
                   b ? pair.zb : pair.za, Factor(task, b, axis, power));
    });
    Team::ForEach(3 * run_.count, na * nb, [&](int row, int ab) {
      const int task = row / 3, axis = row % 3, a = ab / nb, b = ab % nb;
      const double* fa = Factor(task, false, axis, a);
      const double* fb = Factor(task, true, axis, b);
      const int da = a + term.a.Degree(axis), db = b + term.b.Degree(axis);
      double* product = Product(task, axis, a, b);
      for (int t = 0; t <= da + db; ++t) {
        double sum = 0;
        for (int i = std::max(0, t - db); i <= std::min(t, da); ++i) {
          sum = std::fma(fa[i], fb[t - i], sum);
        }
        product[t] = sum;
      }
    });
  }

  // The coefficient of u^t in the sum of cab(a, b) term(a, b).
  RANKMUX_HOST_DEVICE double Coefficient(const Term& term, int task, const Int3& t) const {
    const Momenta& la = run_.shape.a;
    const Momenta& lb = run_.shape.b;
    // The least that the powers on A and B must add up to, along each axis.
    const Int3 least = {std::max(0, t[0] - term.Degree(0)), std::max(0, t[1] - term.Degree(1)),
                        std::max(0, t[2] - term.Degree(2))};
    const int nb = lb.size(), stride = run_.degree + 1;
    const double* cab = Cab(task);
    double sum = 0;
    for (int ax = 0; ax <= la.max; ++ax) {
      for (int ay = 0; ax + ay <= la.max; ++ay) {
        for (int az = std::max(0, la.min - ax - ay); ax + ay + az <= la.max; ++az) {
          const int bx0 = std::max(0, least[0] - ax);
          const int by0 = std::max(0, least[1] - ay);
          const int bz0 = std::max(0, least[2] - az);
          const int row = (CartesianIndex(ax, ay, az) - la.first()) * nb - lb.first();
          const double* x = Product(task, 0, ax, 0) + t[0];
          const double* y = Product(task, 1, ay, 0) + t[1];
          const double* z = Product(task, 2, az, 0) + t[2];
          for (int bx = bx0; bx + by0 + bz0 <= lb.max; ++bx) {
            for (int by = by0; bx + by + bz0 <= lb.max; ++by) {
              double line = 0;
              for (int bz = std::max(bz0, lb.min - bx - by); bx + by + bz <= lb.max; ++bz) {
                line = std::fma(cab[row + CartesianIndex(bx, by, bz)], z[bz * stride], line);
              }
              sum = std::fma(x[bx * stride] * y[by * stride], line, sum);
            }
          }
        }
      }
    }
    return sum;
  }

  // The sum of cab(a, b) op(a, b) as a polynomial in u, with this Side::slope_axis on a. Returns
  // the number of coefficients.
  RANKMUX_HOST_DEVICE int Expand(const Operator& op, int slope_axis, double* polynomials) const {
    const int size = NumCartesians(run_.shape.degree() + op.Degree() - (slope_axis >= 0 ? 1 : 0));
    for (int i = 0; i < op.num_terms && size > 0; ++i) {
      Term term = op.terms[i];
      term.a.slope_axis = static_cast<int8_t>(slope_axis);
      TabulateProducts(term);
      Team::ForEach(run_.count, size, [&](int task, int t) {
        const double weight = term.weight * (op.times_exponent_a ? run_.pairs[task].za : 1);
        double& out = polynomials[task * size_ + t];
        out = std::fma(weight, Coefficient(term, task, PowersOf(t)), i > 0 ? out : 0);
      });
    }
    return size;
  }

  // cab(a, b) = the integral of op(a, b), from the moments in `cartesian`.
  RANKMUX_HOST_DEVICE void Integrate(const Operator& op) const {
    const int nb = run_.shape.b.size();
    for (int i = 0; i < op.num_terms; ++i) {
      const Term term = op.terms[i];
      TabulateProducts(term);
      Team::ForEach(run_.count, run_.shape.size(), [&](int task, int ab) {
        const Int3 a = PowersOf(run_.shape.a.first() + ab / nb);
        const Int3 b = PowersOf(run_.shape.b.first() + ab % nb);
        const double* x = Product(task, 0, a[0], b[0]);
        const double* y = Product(task, 1, a[1], b[1]);
        const double* z = Product(task, 2, a[2], b[2]);
        const double* moments = &run_.cartesian[task * size_];
        double sum = 0;
        for (int tx = 0; tx <= a[0] + b[0] + term.Degree(0); ++tx) {
          for (int ty = 0; ty <= a[1] + b[1] + term.Degree(1); ++ty) {
            double line = 0;
            for (int tz = 0; tz <= a[2] + b[2] + term.Degree(2); ++tz) {
              line = std::fma(z[tz], moments[CartesianIndex(tx, ty, tz)], line);
            }
            sum = std::fma(x[tx] * y[ty], line, sum);
          }
        }
        double& out = Cab(task)[ab];
        out = std::fma(term.weight * run_.pairs[task].overlap, sum, i > 0 ? out : 0);
      });
    }
  }

  // Contracts with the density first, so that only polynomials are differentiated. With rho the
  // task's density, rho_j the same with slope_axis j on a, and <> the sum over the grid:
  //
  //   force on A   F_j = 2 za <(r - A)_j rho> - <rho_j>
  //   force on B   G_j = -<d_j rho> - F_j
  //   virial           = -<u_i d_j rho> + (P - A)_i F_j + (P - B)_i G_j
  RANKMUX_HOST_DEVICE void Differentiate(const Operator& op, bool virial, Gradient* out) const {
    double* const rho = run_.gridded;  // Free, as the moments have moved on.
    for (int j = 0; j < 3; ++j) {
      const int size = Expand(op, j, rho);
      Team::ForEach(run_.count, 1, [&](int task, int) {
        double sum = 0;
        for (int t = task * size_; t < task * size_ + size; ++t) {
          sum = std::fma(rho[t], run_.cartesian[t], sum);
        }
        out[task].forces[0][j] = sum;
      });
    }

    Expand(op, -1, rho);
    const int degree = run_.shape.degree() + op.Degree();
    Team::ForEach(run_.count, 3, [&](int task, int j) {
      const Pair& pair = run_.pairs[task];
      const auto [plain, raised, slope] = Weigh(task, degree, -1, j);
      const double f =
          2 * pair.za * std::fma(pair.from_a[j], plain, raised) - out[task].forces[0][j];
      const double g = -slope - f;
      out[task].forces[0][j] = pair.swapped ? g : f;
      out[task].forces[1][j] = pair.swapped ? f : g;
      for (int i = 0; i < 3; ++i) {
        out[task].virial[i][j] =
            virial ? pair.from_a[i] * f + pair.from_b[i] * g - Weigh(task, degree, i, j)[2] : 0;
      }
    });
  }

  // <w rho>, <w u_j rho> and <w d_j rho>, where w is u_i, or 1 if i is negative.
  RANKMUX_HOST_DEVICE Vec3 Weigh(int task, int degree, int i, int j) const {
    const double* rho = &run_.gridded[task * size_];
    const double* moments = &run_.cartesian[task * size_];
    double plain = 0, raised = 0, lowered = 0;
    for (int l = 0; l <= degree; ++l) {
      for (int yz = 0; yz <= l; ++yz) {
        for (int z = 0; z <= yz; ++z, ++rho) {
          const Int3 weighted = Raised({l - yz, yz - z, z}, i);
          const int power = j == 0 ? l - yz : j == 1 ? yz - z : z;
          plain = std::fma(*rho, moments[CartesianIndex(weighted)], plain);
          raised = std::fma(*rho, moments[CartesianIndex(Raised(weighted, j))], raised);
          if (power == 0) continue;
          lowered =
              std::fma(power * *rho, moments[CartesianIndex(Raised(weighted, j, -1))], lowered);
        }
      }
    }
    return {plain, raised, lowered - 2 * (run_.pairs[task].za + run_.pairs[task].zb) * raised};
  }

  // Takes polynomials from u to grid steps, or moments from grid steps to u: the transpose.
  template <bool kMoments>
  RANKMUX_HOST_DEVICE void ChangeCoordinates(const double* from, double* to) const {
    Team::ForEach(run_.count, size_, [&](int task, int t) {
      const int level = run_.pairs[task].level;
      const Int3 powers = PowersOf(t);
      const double* in = &from[task * size_];
      double sum = 0;
      if (tables_.orthorhombic) {
        const Mat3& dh = tables_.lattices[level].dh;
        sum = in[t] * Power(dh[0][0], powers[0]) * Power(dh[1][1], powers[1]) *
              Power(dh[2][2], powers[2]);
      } else {
        const int l = DegreeOf(powers), n = NumPlanar(l), first = NumCartesians(l - 1);
        const double* matrix =
            &tables_.grid_monomials[level * tables_.monomials_per_level + FirstMonomial(l)];
        for (int k = 0; k < n; ++k) {
          const int element = kMoments ? (t - first) * n + k : k * n + (t - first);
          sum = std::fma(matrix[element], in[first + k], sum);
        }
      }
      to[task * size_ + t] = sum;
    });
  }

  const Tables& tables_;
  const Run run_;
  const int size_;
};

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_TRANSFORM_H_
