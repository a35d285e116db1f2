// The definitions of docs/grid.md, written out: every function is evaluated at every point. It is
// slow, and shares no mathematics with the other engines, which are tested against it.

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "kernels/backend/reference_backend.h"
#include "kernels/grid/cartesian.h"
#include "kernels/grid/engine.h"

namespace rankmux::grid {
namespace {

using Values = std::vector<double>;

double Square(double x) { return x * x; }

Vec3 operator-(const Vec3& a, const Vec3& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }

template <class T>
Vec3 operator*(const std::array<T, 3>& v, const Mat3& m) {
  Vec3 product = {};
  for (int d = 0; d < 3; ++d) product[d] = v[0] * m[0][d] + v[1] * m[1][d] + v[2] * m[2][d];
  return product;
}

// The nth derivative of x^l exp(-zet x^2), divided by exp(-zet x^2).
double Derivative(int n, int l, double zet, double x) {
  if (n == 0) return Power(x, l);
  const double lowered = l > 0 ? l * Derivative(n - 1, l - 1, zet, x) : 0;
  return lowered - 2 * zet * Derivative(n - 1, l + 1, zet, x);
}

// What one primitive contributes to each function of its set.
class Shell {
 public:
  Shell(const Problem& problem, int atom, int set, int pgf, const Vec3& centre)
      : basis_(problem.kinds[problem.atom_kinds[atom]]),
        set_(basis_.sets[set]),
        pgf_(pgf),
        zet_(basis_.zet[set * basis_.maxpgf + pgf]),
        centre_(centre) {}

  const Basis& basis() const { return basis_; }
  const Set& set() const { return set_; }
  double zet() const { return zet_; }
  const Vec3& from_centre() const { return u_; }

  void MoveTo(const Vec3& r) {
    u_ = r - centre_;
    values_.clear();
  }

  // The functions at the current point, differentiated once along each of `axes`.
  const Values& operator()(const std::vector<int>& axes = {}) {
    Int3 orders = {};
    for (const int axis : axes) ++orders[axis];
    Values& values = values_[orders];
    if (!values.empty()) return values;

    values.resize(set_.nsgf);
    const int width = NumCartesians(set_.lmax);
    const double gaussian = std::exp(-zet_ * (Square(u_[0]) + Square(u_[1]) + Square(u_[2])));
    for (int c = NumCartesians(set_.lmin - 1); c < width; ++c) {
      const Int3 powers = PowersOf(c);
      double value = gaussian;
      for (int d = 0; d < 3; ++d) value *= Derivative(orders[d], powers[d], zet_, u_[d]);
      for (int f = 0; f < set_.nsgf; ++f) {
        values[f] += basis_.sphi[(set_.first_sgf + f) * basis_.maxco + pgf_ * width + c] * value;
      }
    }
    return values;
  }

 private:
  const Basis& basis_;
  const Set& set_;
  int pgf_;
  double zet_;
  Vec3 centre_;
  Vec3 u_ = {};
  std::map<Int3, Values> values_;
};

bool InStencil(const Level& level, double radius, const Int3& offset) {
  const double finest = std::min({level.dh[0][0], level.dh[1][1], level.dh[2][2]});
  double remaining = Square(finest * std::max(1.0, std::ceil(radius * (1 / finest))));
  for (const int d : {2, 1, 0}) {
    const int distance = offset[d] <= 0 ? -offset[d] : offset[d] - 1;
    if (distance > 1e-8 + std::sqrt(std::max(remaining, 0.0)) * level.dh_inv[d][d]) return false;
    remaining -= Square(distance * level.dh[d][d]);
  }
  return true;
}

// Where a point is stored, or -1 if it is outside the local grid or in a masked border.
int64_t LocalIndex(const Level& level, int border_mask, const Int3& point) {
  int64_t index = 0;
  for (const int d : {2, 1, 0}) {
    const int period = level.npts_global[d];
    const int local = Wrap(point[d] - Wrap(level.shift_local[d], period), period);
    const int lower = (border_mask >> (2 * d) & 1) * level.border_width[d];
    const int upper = (border_mask >> (2 * d + 1) & 1) * level.border_width[d];
    if (local < lower || local >= level.npts_local[d] - upper) return -1;
    index = index * level.npts_local[d] + local;
  }
  return index;
}

// The two shells of a task, and their part of a matrix block.
class Product {
 public:
  Product(const Problem& problem, const Task& task)
      : problem_(problem),
        task_(task),
        centre_a_(problem.atom_positions[task.iatom]),
        a_(problem, task.iatom, task.iset, task.ipgf, centre_a_),
        b_(problem, task.jatom, task.jset, task.jpgf, Along(1)) {}

  // Moves both shells to each point of the task and calls visit(index of the point, a, b).
  template <class Visit>
  void ForEachPoint(Visit visit) {
    const Level& level = problem_.levels[task_.level];
    for (const Vec3& step : level.dh) {
      if (2 * task_.radius < std::max({std::abs(step[0]), std::abs(step[1]), std::abs(step[2])})) {
        return;
      }
    }
    const Vec3 centre = Along(b_.zet() / (a_.zet() + b_.zet()));
    const Vec3 g = centre * level.dh_inv;
    Int3 corner, reach;
    for (int d = 0; d < 3; ++d) {
      const Mat3& m = level.dh_inv;
      corner[d] = static_cast<int>(std::floor(g[d]));
      reach[d] = static_cast<int>(task_.radius * std::hypot(m[0][d], m[1][d], m[2][d])) + 3;
    }
    for (int z = -reach[2]; z <= reach[2]; ++z) {
      for (int y = -reach[1]; y <= reach[1]; ++y) {
        for (int x = -reach[0]; x <= reach[0]; ++x) {
          const Int3 point = {corner[0] + x, corner[1] + y, corner[2] + z};
          const Vec3 r = point * level.dh;
          const Vec3 u = r - centre;
          const bool inside = problem_.orthorhombic && task_.border_mask == 0
                                  ? InStencil(level, task_.radius, {x, y, z})
                                  : std::hypot(u[0], u[1], u[2]) <= task_.radius;
          const int64_t index = LocalIndex(level, task_.border_mask, point);
          if (!inside || index < 0) continue;
          a_.MoveTo(r);
          b_.MoveTo(r);
          visit(index, a_, b_);
        }
      }
    }
  }

  // The pair weight times the sum of pab(mu, nu) left(mu) right(nu).
  double Contract(std::span<const double> pab, const Values& left, const Values& right) const {
    double sum = 0;
    for (int mu = 0; mu < a_.set().nsgf; ++mu) {
      for (int nu = 0; nu < b_.set().nsgf; ++nu) sum += pab[Element(mu, nu)] * left[mu] * right[nu];
    }
    return task_.iatom == task_.jatom ? sum : 2 * sum;
  }

  void Add(std::span<double> hab, double scale, const Values& left, const Values& right) const {
    for (int mu = 0; mu < a_.set().nsgf; ++mu) {
      for (int nu = 0; nu < b_.set().nsgf; ++nu) {
        hab[Element(mu, nu)] += scale * left[mu] * right[nu];
      }
    }
  }

 private:
  Vec3 Along(double f) const {
    const Vec3& rab = task_.rab;
    return {centre_a_[0] + f * rab[0], centre_a_[1] + f * rab[1], centre_a_[2] + f * rab[2]};
  }

  int64_t Element(int mu, int nu) const {
    mu += a_.set().first_sgf;
    nu += b_.set().first_sgf;
    return problem_.block_offsets[task_.block] +
           (task_.iatom <= task_.jatom ? nu * a_.basis().nsgf + mu : mu * b_.basis().nsgf + nu);
  }

  const Problem& problem_;
  const Task& task_;
  Vec3 centre_a_;
  Shell a_, b_;
};

// What a func puts on the grid. `p` contracts two vectors of functions with the density matrix.
template <class Contract>
double Density(int func, Shell& a, Shell& b, Contract p) {
  const int i = func % 10 - 1;
  switch (func / 100) {
    case 1:
      return p(a(), b());
    case 2:
      return (p(a({0}), b({0})) + p(a({1}), b({1})) + p(a({2}), b({2}))) / 2;
    case 3:
      return p(a(), b({i})) - p(a({i}), b());
    case 4: {
      const int k = func / 10 % 10 - 1;
      return b.from_centre()[i] * (p(a(), b({k})) - p(a({k}), b()));
    }
    case 5:
      return p(a(), b({i})) + p(a({i}), b());
    case 6:
      return p(a({i}), b({i}));
    case 7:
      return p(a({i, (i + 1) % 3}), b({i, (i + 1) % 3}));
    case 8:
      return p(a({i, i}), b({i, i}));
    case 9:
      return i < 3 ? -p(a({i}), b()) : -p(a(), b({i - 3}));
    default:
      return 2 * a.zet() * a.from_centre()[i] * p(a(), b());
  }
}

void Compute(const TaskList& list, const CollocateCall& call, Heartbeat& heartbeat) {
  for (const std::span<double> grid : call.grids) std::ranges::fill(grid, 0.0);
  for (const Task& task : list.problem().tasks) {
    heartbeat.Beat();
    Product product(list.problem(), task);
    product.ForEachPoint([&](int64_t index, Shell& a, Shell& b) {
      call.grids[task.level][index] +=
          Density(call.func, a, b, [&](const Values& left, const Values& right) {
            return product.Contract(call.pab, left, right);
          });
    });
  }
}

void Compute(const TaskList& list, const IntegrateCall& call, Heartbeat& heartbeat) {
  using Axes = std::vector<int>;
  const std::vector<Axes> terms =
      call.compute_tau ? std::vector<Axes>{{0}, {1}, {2}} : std::vector<Axes>(1);
  Values hab(list.matrix_length()), forces(size_t{3} * list.num_atoms()), virial(9);
  for (const Task& task : list.problem().tasks) {
    heartbeat.Beat();
    Product product(list.problem(), task);
    Vec3 force_a = {}, force_b = {};
    std::array<double, 9> stress = {};
    product.ForEachPoint([&](int64_t index, Shell& a, Shell& b) {
      const double v = call.grids[task.level][index] / (call.compute_tau ? 2 : 1);
      for (const Axes& k : terms) {
        product.Add(hab, v, a(k), b(k));
        for (int j = 0; j < 3 && call.gradient_degree() > 0; ++j) {
          Axes kj = k;
          kj.push_back(j);
          const double on_a = -v * product.Contract(call.pab, a(kj), b(k));
          const double on_b = -v * product.Contract(call.pab, a(k), b(kj));
          force_a[j] += on_a;
          force_b[j] += on_b;
          for (int i = 0; i < 3; ++i) {
            stress[3 * i + j] += a.from_centre()[i] * on_a + b.from_centre()[i] * on_b;
          }
        }
      }
    });
    for (int j = 0; j < 3; ++j) {
      forces[3 * task.iatom + j] += force_a[j];
      forces[3 * task.jatom + j] += force_b[j];
    }
    for (int i = 0; i < 9; ++i) virial[i] += stress[i];
  }
  std::ranges::copy(hab, call.hab.begin());
  if (call.forces) std::ranges::copy(forces, call.forces->begin());
  if (call.virial) std::ranges::copy(virial, call.virial->begin());
}

class ReferenceEngine final : public Engine {
 public:
  explicit ReferenceEngine(const ReferenceContext& context) : heartbeat_(context.heartbeat) {}

  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const TaskList& /*list*/) override {
    return std::make_shared<Plan>();
  }
  absl::Status Run(std::span<const Work<CollocateCall>> batch) override {
    for (const auto& work : batch) Compute(work.list, work.call, heartbeat_);
    return absl::OkStatus();
  }
  absl::Status Run(std::span<const Work<IntegrateCall>> batch) override {
    for (const auto& work : batch) Compute(work.list, work.call, heartbeat_);
    return absl::OkStatus();
  }

 private:
  Heartbeat& heartbeat_;
};

const ReferenceEngines::Add<ReferenceEngine> kRegistration;

}  // namespace
}  // namespace rankmux::grid
