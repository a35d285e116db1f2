#include "kernels/xc/chain.h"

#include <utility>
#include <vector>

#include "base/status.h"
#include "kernels/pw/workspace.h"

namespace rankmux::xc {
namespace {

using pw::Workspace;

struct SpinGrids {
  Grids::OfSpin Pointers() const {
    return {rho.values(),
            {gradient[0].values(), gradient[1].values(), gradient[2].values()},
            tau.values()};
  }

  Workspace::Grid rho;
  std::array<Workspace::Grid, 3> gradient;
  Workspace::Grid tau;
};

pw::WaveSum EmptySum(const Call& call) {
  return {
      .size = call.size(), .differentiation = call.differentiation, .smoothing = call.smoothing};
}

SpinGrids Load(const Call& call, const Spin& spin, Workspace& workspace) {
  SpinGrids grids = {workspace.Fold(spin.rho)};
  if (spin.tau) grids.tau = workspace.Fold(*spin.tau);
  if (call.smoothing != 0) {
    const Workspace::Coefficients rough = workspace.Forward(grids.rho);
    pw::WaveSum sum = EmptySum(call);
    Add(sum, rough);
    grids.rho = workspace.Backward(sum);
  }
  for (size_t k = 0; k < spin.gradient.size(); ++k)
    grids.gradient[k] = workspace.Fold(spin.gradient[k]);
  if (!call.mixture.needs_gradient() || !spin.gradient.empty()) return grids;

  const Workspace::Coefficients rho =
      spin.rho_waves ? workspace.Read(*spin.rho_waves) : workspace.Forward(grids.rho);
  pw::WaveSum sum = EmptySum(call);
  sum.smoothing = 0;
  Add(sum, rho);
  for (sum.derivative = 0; sum.derivative < 3; ++sum.derivative)
    grids.gradient[sum.derivative] = workspace.Backward(sum);
  return grids;
}

// `slopes` gives up each grid once it is used, so that the next step can have its memory.
void Store(const Call& call, const Spin& spin, SpinGrids slopes, Workspace& workspace) {
  if (spin.v_tau) workspace.Spread(std::exchange(slopes.tau, {}), *spin.v_tau);
  for (size_t k = 0; k < spin.flux.size(); ++k)
    workspace.Spread(std::exchange(slopes.gradient[k], {}), spin.flux[k]);
  if (!spin.v_rho) return;
  if ((!call.mixture.needs_gradient() && call.smoothing == 0) || !spin.gradient.empty())
    return workspace.Spread(slopes.rho, *spin.v_rho);

  pw::WaveSum sum = EmptySum(call);
  std::vector terms = {workspace.Forward(std::exchange(slopes.rho, {}))};
  Add(sum, terms.back());
  for (int k = 0; k < 3 && call.mixture.needs_gradient(); ++k) {
    terms.push_back(workspace.Forward(std::exchange(slopes.gradient[k], {})));
    Add(sum, terms.back(), k, -1);
  }
  workspace.Write(sum, *spin.v_rho);
}

Result AddUp(const std::vector<Totals>& chunks, double point_volume) {
  const auto integral = [&](int which) {
    long double sum = 0;
    for (const Totals& chunk : chunks) sum += chunk[which];
    return static_cast<double>(sum) * point_volume;
  };
  Result result = {integral(0)};
  for (int i = 0, next = 1; i < 3; ++i) {
    for (int k = 0; k <= i; ++k) result.virial[i][k] = result.virial[k][i] = integral(next++);
  }
  return result;
}

}  // namespace

absl::StatusOr<Result> RunChain(const Call& call, pw::Steps& steps,
                                const std::function<void(const Grids&)>& evaluate) {
  Workspace workspace(steps);
  Grids grids = {call.mixture, static_cast<int>(call.spins.size()),
                 static_cast<int32_t>(pw::PointsOf(call.size()))};
  std::vector<Totals> chunks(grids.num_chunks());
  const Workspace::Scratch totals = workspace.Allocate(chunks.size() * sizeof(Totals));
  grids.chunks = static_cast<Totals*>(totals.get());

  std::array<SpinGrids, 2> spins;
  for (int s = 0; s < grids.num_spins; ++s) {
    spins[s] = Load(call, call.spins[s], workspace);
    grids.spins[s] = spins[s].Pointers();
  }
  evaluate(grids);
  for (int s = 0; s < grids.num_spins; ++s)
    Store(call, call.spins[s], std::move(spins[s]), workspace);

  workspace.Return(totals, {chunks[0].data(), chunks.size() * chunks[0].size()});
  RETURN_IF_ERROR(workspace.Finish());
  return AddUp(chunks, call.point_volume);
}

}  // namespace rankmux::xc
