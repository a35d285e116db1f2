#include "client/cp2k/xc/pointwise.h"

#include <algorithm>
#include <complex>
#include <functional>
#include <vector>

#include "client/cp2k/pw/places.h"
#include "client/cp2k/pw/seam.h"

namespace rankmux::cp2k::xc {
namespace {

// CP2K's FFTs may be group calls of their own, which use GroupCall's buffer 0.
constexpr int kBuffer = 1;

// All grids lie in shared memory, where the daemon replaces each by a derivative of the energy
// density: first the densities, and then three components of a gradient for each spin.
class Pointwise {
 public:
  Pointwise(const Call& call, const Functional& functional, const pw::Grid& grid,
            std::span<const pw::Part> densities, GroupCall& steps)
      : call_(call), functional_(functional), grid_(grid), densities_(densities), steps_(steps) {}

  pw::Results Run() {
    steps_.Step([&](const client::Group& /*group*/) { return Stage(); });
    for (size_t s = 0; s < gradients_ && !steps_.failure(); ++s) MakeGradient(s);
    const std::vector<pw::Totals> ranks =
        steps_.Step([&](const client::Group& group) { return Request(group); });
    if (steps_.failure()) return {};

    pw::Results results;
    for (const pw::Totals& rank : ranks) {
      results.totals.energy += rank.energy;
      std::ranges::transform(results.totals.virial, rank.virial, results.totals.virial.begin(),
                             std::plus());
    }
    if (call_.v_rho == nullptr) return results;
    for (size_t s = 0; s < gradients_; ++s) SubtractDivergence(s);
    for (size_t i = 0; i < densities_.size(); ++i) results.outputs.emplace_back(Values(i));
    return results;
  }

 private:
  std::span<double> Values(size_t grid) const { return {buffer_ + grid * points_, points_}; }
  size_t ComponentOf(size_t spin, size_t k) const { return densities_.size() + 3 * spin + k; }

  pw::RealArray AsArray(size_t grid) const {
    pw::RealArray array = call_.rho->data[0];
    array.values.data = Values(grid).data();
    return array;
  }
  std::array<pw::RealArray, 3> VectorOf(size_t spin) const {
    return {AsArray(ComponentOf(spin, 0)), AsArray(ComponentOf(spin, 1)),
            AsArray(ComponentOf(spin, 2))};
  }
  pw::ComplexArray Scratch(size_t number) {
    const size_t waves = grid_.squares.size();
    return {Descriptor<std::complex<double>, 1>::Of({&scratch_[number * waves], waves}),
            grid_.native};
  }

  // Both sizes have a spare element, since an array without values must still have an address.
  int Stage() {
    const size_t values = ComponentOf(gradients_, 0) * points_ + 1;
    buffer_ = reinterpret_cast<double*>(GroupCall::Buffer(values * sizeof(double), kBuffer).data());
    if (gradients_ > 0) scratch_.resize(2 * grid_.squares.size() + 1);
    for (size_t i = 0; i < densities_.size(); ++i) pw::CopyValues(densities_[i].values, Values(i));
    return 0;
  }

  void MakeGradient(size_t spin) {
    const bool has_waves = call_.rho_waves != nullptr && call_.rho_waves->data != nullptr;
    pw::ComplexArray waves = has_waves ? call_.rho_waves->data[spin] : Scratch(1),
                     scratch = Scratch(0);
    if (!has_waves) pw::original::forward(&call_.rho->data[spin], &waves, nullptr);
    std::array gradient = VectorOf(spin);
    pw::original::gradient(&call_.rho->data[spin], &waves, &scratch, &gradient,
                           &functional_.derivative);
  }

  void SubtractDivergence(size_t spin) {
    const std::span flux(Values(ComponentOf(spin, 0)).data(), 3 * points_);
    std::ranges::transform(flux, flux.begin(), std::negate());
    std::array vector = VectorOf(spin);
    pw::ComplexArray scratch = Scratch(0), more_scratch = Scratch(1);
    pw::RealArray potential = AsArray(spin);
    pw::original::divergence(&functional_.derivative, &vector, &scratch, &more_scratch, &potential);
  }

  pw::Totals Request(const client::Group& group) const {
    if (points_ == 0) return {};
    client::Message message;
    upb_Arena* arena = message.arena.get();
    const auto encode = [&](size_t grid, rankmux_v1_Field* field) {
      const pw::Int3& extent = densities_[0].extent;
      pw::EncodeSize(extent, field, arena);
      steps_.CountBusBytes(
          pw::AddBox({group.Locate(std::as_bytes(Values(grid))), {}, extent}, field, arena));
    };
    rankmux_v1_ExchangeCorrelation* out = functional_.Encode(grid_, message);
    for (size_t s = 0; s < spins_; ++s) {
      auto* spin = client::Allocated(rankmux_v1_ExchangeCorrelation_add_spins(out, arena));
      encode(s, rankmux_v1_XcSpin_mutable_rho(spin, arena));
      if (functional_.needs_tau) encode(spins_ + s, rankmux_v1_XcSpin_mutable_tau(spin, arena));
      for (size_t k = 0; k < 3 && gradients_ > 0; ++k)
        encode(ComponentOf(s, k), rankmux_v1_XcSpin_add_gradient(spin, arena));
      if (call_.v_rho == nullptr) continue;
      encode(s, rankmux_v1_XcSpin_mutable_v_rho(spin, arena));
      if (functional_.needs_tau) encode(spins_ + s, rankmux_v1_XcSpin_mutable_v_tau(spin, arena));
      for (size_t k = 0; k < 3 && gradients_ > 0; ++k)
        encode(ComponentOf(s, k), rankmux_v1_XcSpin_add_flux(spin, arena));
    }
    return pw::Totals::Of(group.Call(message));
  }

  const Call& call_;
  const Functional& functional_;
  const pw::Grid& grid_;
  const std::span<const pw::Part> densities_;
  GroupCall& steps_;
  const size_t spins_ = call_.rho->size(), points_ = densities_[0].values.size();
  const size_t gradients_ = functional_.needs_gradient ? spins_ : 0;
  double* buffer_ = nullptr;
  std::vector<std::complex<double>> scratch_;
};

}  // namespace

bool CanBePointwise(const Functional& functional) {
  return functional.smoothing == 0 &&
         (!functional.needs_gradient ||
          (functional.derivative == pw::kExactDerivative &&
           AllExist(pw::original::forward, pw::original::gradient, pw::original::divergence)));
}

pw::Results EvaluatePointwise(const Call& call, const Functional& functional, const pw::Grid& grid,
                              std::span<const pw::Part> densities, GroupCall& steps) {
  steps.SetTeams(steps.TeamsIf(Teams::Split::kByRank));
  return Pointwise(call, functional, grid, densities, steps).Run();
}

}  // namespace rankmux::cp2k::xc
