#include "kernels/xc/random_call.h"

#include "base/status.h"

namespace rankmux::xc {

Call RandomCall(pw::RandomFields& random, const pw::Int3& size, int spins,
                const std::vector<std::string_view>& functionals) {
  Call call = {.mixture = {.density_cutoff = 1e-10, .gradient_cutoff = 1e-10, .tau_cutoff = 1e-10},
               .differentiation = {random.Reciprocal()},
               .point_volume = 0.01};
  for (const std::string_view name : functionals)
    call.mixture.terms.at(call.mixture.num_terms++) = {FindFunctional(name).value(), 0.75};

  const auto around = [&](double mean) {
    pw::Field field = random.Slabs(size, 3);
    for (const pw::Box& box : field.boxes) {
      for (double& value : box.values) value = mean * (1 + value / 4);
    }
    return field;
  };
  for (int s = 0; s < spins; ++s) {
    Spin& spin = call.spins.emplace_back(around(0.5 / (s + 1)));
    spin.v_rho = random.Slabs(size, 2);
    if (!call.mixture.needs_tau()) continue;
    spin.tau = around(1.5);
    spin.v_tau = random.Slabs(size, 2);
  }
  return call;
}

absl::StatusOr<std::vector<std::vector<double>>> OutputsOf(const Call& call, Worker& worker) {
  ASSIGN_OR_RETURN(const Result result, worker.engine<Engine>().Run(call));
  std::vector<std::vector<double>> outputs = {{result.energy}, {}};
  for (const auto& row : result.virial) outputs[1].insert(outputs[1].end(), row.begin(), row.end());
  for (const Spin& spin : call.spins) {
    if (spin.v_rho) outputs.push_back(pw::RandomFields::ValuesOf(*spin.v_rho));
    if (spin.v_tau) outputs.push_back(pw::RandomFields::ValuesOf(*spin.v_tau));
    for (const pw::Field& flux : spin.flux) outputs.push_back(pw::RandomFields::ValuesOf(flux));
  }
  return outputs;
}

}  // namespace rankmux::xc
