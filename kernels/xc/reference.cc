// The reference engine for functionals: the steps of docs/plane-waves.md, written to be read.

#include <algorithm>
#include <cmath>
#include <complex>

#include "base/status.h"
#include "kernels/backend/reference_backend.h"
#include "kernels/pw/plain.h"
#include "kernels/xc/engine.h"
#include "kernels/xc/functionals/evaluate.h"

namespace rankmux::xc {
namespace {

namespace plain = pw::plain;
using plain::Values;

struct Density {
  Values rho, tau;
  std::array<Values, 3> gradient;
};

class Definition {
 public:
  Definition(const Call& call, Heartbeat& heartbeat) : call_(call), heartbeat_(heartbeat) {}

  template <int kSpins>
  Result Run() {
    std::array<Density, kSpins> densities;
    for (int s = 0; s < kSpins; ++s) densities[s] = Read(call_.spins[s]);
    std::array<Density, kSpins> slopes = densities;
    for (size_t point = 0; point < densities[0].rho.size(); ++point)
      Differentiate<kSpins>(point, densities, slopes);
    for (int s = 0; s < kSpins; ++s) Write(slopes[s], call_.spins[s]);
    return result_;
  }

 private:
  Density Read(const Spin& spin) const {
    Density density = {Smooth(plain::Fold(spin.rho))};
    density.tau = spin.tau ? plain::Fold(*spin.tau) : Values(density.rho.size());
    for (size_t k = 0; k < spin.gradient.size(); ++k)
      density.gradient[k] = plain::Fold(spin.gradient[k]);
    if (!spin.gradient.empty()) return density;
    const plain::Coefficients waves =
        spin.rho_waves ? plain::Read(*spin.rho_waves, heartbeat_) : Forward(density.rho);
    for (int k = 0; k < 3; ++k) density.gradient[k] = Derivative(waves, k);
    return density;
  }

  // Sets the derivatives of the energy density with respect to each member of Density.
  template <int kSpins>
  void Differentiate(size_t point, const std::array<Density, kSpins>& densities,
                     std::array<Density, kSpins>& slopes) {
    const auto norm = [&](int first_spin, int last_spin, std::array<double, 3>& gradient) {
      for (int s = first_spin; s <= last_spin; ++s) {
        for (int k = 0; k < 3; ++k) gradient[k] += densities[s].gradient[k][point];
      }
      return std::hypot(gradient[0], gradient[1], gradient[2]);
    };
    std::array<double, 3> total = {};
    std::array<std::array<double, 3>, kSpins> own = {};
    Variables<kSpins> at = {.norm = norm(0, kSpins - 1, total)};
    for (int s = 0; s < kSpins; ++s) {
      at.rho[s] = densities[s].rho[point];
      at.tau[s] = densities[s].tau[point];
      if (kSpins > 1) at.spin_norm[s] = norm(s, s, own[s]);
    }

    const auto [energy, slope] = Evaluate(call_.mixture, at);
    result_.energy += call_.point_volume * energy;
    const auto weight = [&](double derivative, double length) {
      return derivative == 0 ? 0 : derivative / std::max(length, call_.mixture.gradient_cutoff);
    };
    for (int s = 0; s < kSpins; ++s) {
      slopes[s].rho[point] = slope.rho[s];
      slopes[s].tau[point] = slope.tau[s];
      for (int i = 0; i < 3; ++i) {
        const double flux = weight(slope.norm, at.norm) * total[i] +
                            weight(slope.spin_norm[s], at.spin_norm[s]) * own[s][i];
        slopes[s].gradient[i][point] = flux;
        for (int k = 0; k < 3; ++k)
          result_.virial[i][k] -= call_.point_volume * flux * densities[s].gradient[k][point];
      }
    }
  }

  void Write(const Density& slopes, const Spin& spin) const {
    Values potential = slopes.rho;
    for (size_t k = 0; k < spin.flux.size(); ++k) plain::Spread(slopes.gradient[k], spin.flux[k]);
    for (int k = 0; k < 3 && spin.gradient.empty(); ++k) {
      std::ranges::transform(potential, Derivative(Forward(slopes.gradient[k]), k),
                             potential.begin(), std::minus());
    }
    if (spin.v_rho) plain::Spread(Smooth(potential), *spin.v_rho);
    if (spin.v_tau) plain::Spread(slopes.tau, *spin.v_tau);
  }

  plain::Coefficients Forward(const Values& values) const {
    return plain::Forward(values, call_.size(), heartbeat_);
  }

  Values Derivative(const plain::Coefficients& waves, int direction) const {
    const auto factor = [&](const pw::Int3& m) {
      return std::complex(0.0, call_.differentiation.WaveNumber(direction, m, call_.size()));
    };
    return plain::Backward(plain::Add({}, waves, factor), call_.size(), heartbeat_);
  }

  Values Smooth(const Values& values) const {
    if (call_.smoothing == 0) return values;
    const auto factor = [&](const pw::Int3& m) {
      return pw::Smoothing(call_.smoothing, m, call_.size());
    };
    return plain::Backward(plain::Add({}, Forward(values), factor), call_.size(), heartbeat_);
  }

  const Call& call_;
  Heartbeat& heartbeat_;
  Result result_;
};

class ReferenceEngine final : public Engine {
 public:
  explicit ReferenceEngine(const ReferenceContext& context) : heartbeat_(context.heartbeat) {}

  absl::StatusOr<Result> Run(const Call& call) override {
    RETURN_IF_ERROR(plain::CheckRoom(call.size()));
    Definition definition(call, heartbeat_);
    return call.spins.size() == 1 ? definition.Run<1>() : definition.Run<2>();
  }

 private:
  Heartbeat& heartbeat_;
};

const ReferenceEngines::Add<ReferenceEngine> kRegistration;

}  // namespace
}  // namespace rankmux::xc
