// The basis transforms, between matrix blocks and what the sweeps work with.
//
// Whatever is done to the two functions of a task, their product is one Gaussian times a
// polynomial in u, the position relative to the product's centre. Collocate needs that polynomial:
//
//   Decontract   pab becomes cab, over pairs of Cartesian functions
//   Apply        the operator makes it a matrix over monomials about A and about B
//   Recentre     a Taylor shift of its rows and columns makes both monomials of u
//   Fold         the elements whose powers add up alike make one coefficient
//   Regrid       the coordinates become grid steps
//
// Integrate takes the transposed steps backwards, from the moments of the grid values.
//
// A team of threads transforms a run of tasks of one shape, in scratch memory. Each thread computes
// whole elements or rows. On a GPU the team is a thread block; on the CPU it is one thread.
//
//   Team(count)          a team for `count` tasks
//   team.ForEach(n, f)   calls f(task, i) for all tasks and all i < n, then waits for the team

#ifndef RANKMUX_KERNELS_GRID_TRANSFORM_H_
#define RANKMUX_KERNELS_GRID_TRANSFORM_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/backend/host_device.h"
#include "kernels/grid/cartesian.h"
#include "kernels/grid/operator.h"
#include "kernels/grid/tables.h"

namespace rankmux::grid {

// What a task, or a block, adds to the gradient of the energy.
struct Gradient {
  std::array<Vec3, 2> forces;  // On the first and the second atom of the block.
  Mat3 virial;
};

// What a call asks for. A gradient_degree of 1 stands for forces, and 2 for the virial too.
struct Quantity {
  Operator op;
  int8_t gradient_degree = 0;

  // By how much the degree of a polynomial, or of the moments, exceeds that of the task's shape.
  constexpr int extra_degree() const { return op.Degree() + gradient_degree; }
};

// Where the arrays of a task start in its scratch memory. cab is at offset 0.
struct ScratchLayout {
  int la, lb;   // The degrees of the matrix's rows and columns.
  int degree;   // Of the density.
  int matrix;   // [NumCartesians(la)][NumCartesians(lb)]
  int in_u;     // The polynomial or the moments.
  int density;  // For gradients: [NumCartesians(degree)][the coefficient and three slopes]
  int size;

  constexpr ScratchLayout(const Shape& shape, const Quantity& quantity)
      : la(shape.a.max + quantity.op.DegreeOf(&Term::a)),
        lb(shape.b.max + quantity.op.DegreeOf(&Term::b)),
        degree(shape.degree() + quantity.op.Degree()),
        matrix(shape.size()),
        in_u(matrix + NumCartesians(la) * NumCartesians(lb)),
        density(in_u + NumCartesians(degree + quantity.gradient_degree)),
        size(density + (quantity.gradient_degree > 0 ? 4 * NumCartesians(degree) : 0)) {}
};

// Tasks of one shape, with their arrays.
struct Run {
  Shape shape;
  int count;
  const Pair* pairs;
  double* gridded;      // [count][monomial]: polynomials or moments, in powers of grid steps.
  double* cab;          // [count][a][b]: the integrals.
  Gradient* gradients;  // [count]
};

// Transforms the tasks of a run from `first` on, as many as fit the scratch memory.
template <class Team>
class Transform {
 public:
  RANKMUX_HOST_DEVICE Transform(const Tables& tables, const Quantity& quantity, const Run& run,
                                int first, double* scratch, int scratch_size)
      : tables_(tables),
        op_(quantity.op),
        gradient_degree_(quantity.gradient_degree),
        run_(run),
        layout_(run.shape, quantity),
        first_(first),
        count_(std::min(run.count - first, scratch_size / layout_.size)),
        team_(count_),
        scratch_(scratch) {}

  RANKMUX_HOST_DEVICE int count() const { return count_; }

  // Leaves the polynomials of op(a, b) in `gridded`.
  RANKMUX_HOST_DEVICE void ToPolynomials(const double* pab) const {
    Expand(pab);
    team_.ForEach(NumCoefficients(), [&](int task, int t) {
      double sum = 0;
      Fold(task, PowersOf(t), [&](const Int3& /*a*/, double element) { sum += element; });
      InU(task, t) = sum;
    });
    team_.ForEach(NumCoefficients(), [&](int task, int t) {
      Gridded(task)[t] = Regrid</*kMoments=*/false>(task, t, [&](int i) { return InU(task, i); });
    });
  }

  // From the moments in `gridded` to the integrals of op(a, b) in `cab`, and to `gradients`.
  RANKMUX_HOST_DEVICE void FromMoments(const double* pab) const {
    team_.ForEach(NumCoefficients(), [&](int task, int t) {
      InU(task, t) = Regrid</*kMoments=*/true>(task, t, [&](int i) { return Gridded(task)[i]; });
    });
    if (gradient_degree_ > 0) {
      Expand(pab);
      Differentiate();
    }
    team_.ForEach(NumRows() * NumColumns(), [&](int task, int ab) {
      const Int3 a = PowersOf(ab / NumColumns()), b = PowersOf(ab % NumColumns());
      At(task, layout_.matrix + ab) = Moment(task, {a[0] + b[0], a[1] + b[1], a[2] + b[2]});
    });
    Recentre</*kMoments=*/true>();
    const Momenta &la = run_.shape.a, &lb = run_.shape.b;
    team_.ForEach(run_.shape.size(), [&](int task, int ab) {
      run_.cab[(first_ + task) * run_.shape.size() + ab] =
          Apply</*kEnding=*/false>(task, la.first() + ab / lb.size(), lb.first() + ab % lb.size(),
                                   [&](int a, int b) { return Element(task, a, b); });
    });
  }

 private:
  RANKMUX_HOST_DEVICE int NumRows() const { return NumCartesians(layout_.la); }
  RANKMUX_HOST_DEVICE int NumColumns() const { return NumCartesians(layout_.lb); }
  RANKMUX_HOST_DEVICE int NumCoefficients() const { return layout_.density - layout_.in_u; }
  RANKMUX_HOST_DEVICE const Pair& PairOf(int task) const { return run_.pairs[first_ + task]; }
  RANKMUX_HOST_DEVICE double* Gridded(int task) const {
    return &run_.gridded[(first_ + task) * NumCoefficients()];
  }

  // Element i of a task's scratch memory. The task is the fastest index, so that neighbouring
  // threads take the same branches and use different banks.
  RANKMUX_HOST_DEVICE double& At(int task, int i) const { return scratch_[i * count_ + task]; }
  RANKMUX_HOST_DEVICE double& Element(int task, int a, int b) const {
    return At(task, layout_.matrix + a * NumColumns() + b);
  }
  RANKMUX_HOST_DEVICE double& InU(int task, int t) const { return At(task, layout_.in_u + t); }
  RANKMUX_HOST_DEVICE double Moment(int task, const Int3& powers) const {
    return InU(task, CartesianIndex(powers));
  }

  // Decontract, Apply and Recentre: turns each task's part of pab into the matrix over monomials of
  // u.
  RANKMUX_HOST_DEVICE void Expand(const double* pab) const {
    Decontract(pab);
    const Momenta &la = run_.shape.a, &lb = run_.shape.b;
    team_.ForEach(NumRows() * NumColumns(), [&](int task, int ab) {
      At(task, layout_.matrix + ab) =
          Apply</*kEnding=*/true>(task, ab / NumColumns(), ab % NumColumns(), [&](int a, int b) {
            a -= la.first(), b -= lb.first();
            const bool in_cab = 0 <= a && a < la.size() && 0 <= b && b < lb.size();
            return in_cab ? At(task, a * lb.size() + b) : 0;
          });
    });
    Recentre</*kMoments=*/false>();
  }

  // cab = weight sphi^T pab sphi
  RANKMUX_HOST_DEVICE void Decontract(const double* pab) const {
    const int nb = run_.shape.b.size();
    team_.ForEach(run_.shape.size(), [&](int task, int ab) {
      const Pair& pair = PairOf(task);
      const Primitive& a = tables_.primitives[pair.a];
      const Primitive& b = tables_.primitives[pair.b];
      const int stride_a = pair.swapped ? b.atom_nsgf : 1;
      const int stride_b = pair.swapped ? 1 : a.atom_nsgf;
      const double* block = pab + pair.block_offset;
      At(task, ab) = pair.weight * tables_.Contract(a.by_cartesian + ab / nb,
                                                    b.by_cartesian + ab % nb, [&](int mu, int nu) {
                                                      return block[mu * stride_a + nu * stride_b];
                                                    });
    });
  }

  // The weighted sum of other(a, b) over all pairs of monomials that op links this pair to.
  template <bool kEnding, class Matrix>
  RANKMUX_HOST_DEVICE double Apply(int task, int row, int column, Matrix other) const {
    const Pair& pair = PairOf(task);
    if (op_.Degree() == 0) return pair.overlap * other(row, column);
    const Int3 powers_a = PowersOf(row), powers_b = PowersOf(column);
    double sum = 0;
    for (int i = 0; i < op_.num_terms; ++i) {
      const Term& term = op_.terms[i];
      term.a.ForEachLink<kEnding>(powers_a, pair.za, [&](const Int3& a, double wa) {
        term.b.ForEachLink<kEnding>(powers_b, pair.zb, [&](const Int3& b, double wb) {
          sum = std::fma(term.weight * wa * wb, other(CartesianIndex(a), CartesianIndex(b)), sum);
        });
      });
    }
    return pair.overlap * (op_.times_exponent_a ? pair.za * sum : sum);
  }

  template <bool kMoments>
  RANKMUX_HOST_DEVICE void Recentre() const {
    if (layout_.lb > 0) {
      team_.ForEach(NumRows(), [&](int task, int a) {
        Shift<kMoments>(&Element(task, a, 0), count_, layout_.lb, PairOf(task).from_b);
      });
    }
    if (layout_.la > 0) {
      team_.ForEach(NumColumns(), [&](int task, int b) {
        Shift<kMoments>(&Element(task, 0, b), count_ * NumColumns(), layout_.la,
                        PairOf(task).from_a);
      });
    }
  }

  // Takes a polynomial from powers of u + shift to powers of u by synthetic division, or moments
  // the other way.
  template <bool kMoments>
  static RANKMUX_HOST_DEVICE void Shift(double* values, int stride, int degree, const Vec3& shift) {
    const auto along = [&](int axis, int p, int q) {
      const auto at = [&](int power) -> double& {
        return values[stride * (axis == 0   ? CartesianIndex(power, p, q)
                                : axis == 1 ? CartesianIndex(p, power, q)
                                            : CartesianIndex(p, q, power))];
      };
      const int n = degree - p - q;
      for (int pass = 0; pass < n; ++pass) {
        const int first = kMoments ? n - 1 - pass : n, last = kMoments ? n : pass;
        double carried = at(first);
        for (int i = first; i != last;) {
          double& value = at(i += kMoments ? 1 : -1);
          value = carried = std::fma(shift[axis], carried, value);
        }
      }
    };
    const auto lines = [&](int axis) {
      for (int p = 0; p < degree; ++p) {
        for (int q = 0; p + q < degree; ++q) along(axis, p, q);
      }
    };
    lines(0), lines(1), lines(2);
  }

  // Calls f(powers of its row, element) for the elements of the matrix that multiply u^t.
  template <class F>
  RANKMUX_HOST_DEVICE void Fold(int task, const Int3& t, F f) const {
    const int least = DegreeOf(t) - layout_.lb, most = layout_.la;
    for (int x = 0; x <= std::min(t[0], most); ++x) {
      for (int y = 0; y <= std::min(t[1], most - x); ++y) {
        for (int z = std::max(0, least - x - y); z <= std::min(t[2], most - x - y); ++z) {
          f(Int3{x, y, z},
            Element(task, CartesianIndex(x, y, z), CartesianIndex(t[0] - x, t[1] - y, t[2] - z)));
        }
      }
    }
  }

  // The density is contracted first, so that only polynomials are differentiated. With rho the
  // task's density, rho_j the same with d_j of a's polynomial, and <> the sum over the grid:
  //
  //   force on A   F_j = 2 za <(r - A)_j rho> - <rho_j>
  //   force on B   G_j = -<d_j rho> - F_j
  //   virial           = -<u_i d_j rho> + (P - A)_i F_j + (P - B)_i G_j
  RANKMUX_HOST_DEVICE void Differentiate() const {
    team_.ForEach(NumCartesians(layout_.degree), [&](int task, int t) {
      std::array<double, 4> sums = {};
      Fold(task, PowersOf(t), [&](const Int3& a, double element) {
        for (int j = 0; j < 3; ++j) sums[j] = std::fma(a[j], element, sums[j]);
        sums[3] += element;
      });
      for (int j = 0; j < 4; ++j) At(task, layout_.density + 4 * t + j) = sums[j];
    });
    team_.ForEach(gradient_degree_ > 1 ? 12 : 3, [&](int task, int item) {
      const Pair& pair = PairOf(task);
      Gradient& out = run_.gradients[first_ + task];
      const int i = item / 3 - 1, j = item % 3;
      const Weighed sums = Weigh(task, i, j);
      const double slope = sums.lowered - 2 * (pair.za + pair.zb) * sums.raised;
      if (i >= 0) {
        out.virial[i][j] = -slope;
        return;
      }
      const double f = 2 * pair.za * std::fma(pair.from_a[j], sums.plain, sums.raised) - sums.of_a;
      out.forces[pair.swapped ? 1 : 0][j] = f;
      out.forces[pair.swapped ? 0 : 1][j] = -slope - f;
    });
    team_.ForEach(9, [&](int task, int ij) {
      const Pair& pair = PairOf(task);
      Gradient& out = run_.gradients[first_ + task];
      const int i = ij / 3, j = ij % 3, a = pair.swapped ? 1 : 0;
      out.virial[i][j] = gradient_degree_ > 1
                             ? out.virial[i][j] + pair.from_a[i] * out.forces[a][j] +
                                   pair.from_b[i] * out.forces[1 - a][j]
                             : 0;
    });
  }

  // Sums over the grid, with the weight u_i, or 1 if i is negative.
  struct Weighed {
    double plain = 0;    // Of rho.
    double raised = 0;   // Of u_j rho.
    double lowered = 0;  // Of rho with d_j of its polynomial.
    double of_a = 0;     // Of rho_j.
  };

  RANKMUX_HOST_DEVICE Weighed Weigh(int task, int i, int j) const {
    Weighed sums;
    for (int l = 0, at = layout_.density; l <= layout_.degree; ++l) {
      for (int yz = 0; yz <= l; ++yz) {
        for (int z = 0; z <= yz; ++z, at += 4) {
          const Int3 weighted = Raised({l - yz, yz - z, z}, i);
          const int power = j == 0 ? l - yz : j == 1 ? yz - z : z;
          const double rho = At(task, at + 3);
          sums.plain = std::fma(rho, Moment(task, weighted), sums.plain);
          sums.raised = std::fma(rho, Moment(task, Raised(weighted, j)), sums.raised);
          if (power == 0) continue;
          const double below = Moment(task, Raised(weighted, j, -1));
          sums.lowered = std::fma(power * rho, below, sums.lowered);
          sums.of_a = std::fma(At(task, at + j), below, sums.of_a);
        }
      }
    }
    return sums;
  }

  // Element t of a polynomial taken from u to grid steps, or of moments taken the other way.
  template <bool kMoments, class Values>
  RANKMUX_HOST_DEVICE double Regrid(int task, int t, Values from) const {
    const int level = PairOf(task).level;
    const Int3 powers = PowersOf(t);
    if (tables_.orthorhombic) {
      const Mat3& dh = tables_.lattices[level].dh;
      return from(t) * Power(dh[0][0], powers[0]) * Power(dh[1][1], powers[1]) *
             Power(dh[2][2], powers[2]);
    }
    const int l = DegreeOf(powers), n = NumPlanar(l), first = NumCartesians(l - 1);
    const double* matrix =
        &tables_.grid_monomials[level * tables_.monomials_per_level + FirstMonomial(l)];
    double sum = 0;
    for (int k = 0; k < n; ++k) {
      const int element = kMoments ? (t - first) * n + k : k * n + (t - first);
      sum = std::fma(matrix[element], from(first + k), sum);
    }
    return sum;
  }

  const Tables& tables_;
  const Operator& op_;
  const int gradient_degree_;
  const Run& run_;
  const ScratchLayout layout_;
  const int first_, count_;
  const Team team_;
  double* const scratch_;
};

// Takes a whole run to polynomials, or from moments. The scratch memory must hold one task.
template <class Team, bool kFromMoments>
RANKMUX_HOST_DEVICE void TransformRun(const Tables& tables, const Quantity& quantity,
                                      const Run& run, const double* pab, double* scratch,
                                      int scratch_size) {
  for (int first = 0; first < run.count;) {
    const Transform<Team> transform(tables, quantity, run, first, scratch, scratch_size);
    kFromMoments ? transform.FromMoments(pab) : transform.ToPolynomials(pab);
    first += transform.count();
  }
}

}  // namespace rankmux::grid

#endif  // RANKMUX_KERNELS_GRID_TRANSFORM_H_
