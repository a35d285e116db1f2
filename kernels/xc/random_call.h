#ifndef RANKMUX_KERNELS_XC_RANDOM_CALL_H_
#define RANKMUX_KERNELS_XC_RANDOM_CALL_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/pw/random_fields.h"
#include "kernels/xc/engine.h"

namespace rankmux::xc {

// Makes up a call with all outputs, for tests and the self-test. Its density is positive, and it
// has neither smoothing nor rho_waves.
Call RandomCall(pw::RandomFields& random, const pw::Int3& size, int spins,
                const std::vector<std::string_view>& functionals);

// Runs a call, and returns its energy, its virial, and the values of each output.
absl::StatusOr<std::vector<std::vector<double>>> OutputsOf(const Call& call, Worker& worker);

}  // namespace rankmux::xc

#endif  // RANKMUX_KERNELS_XC_RANDOM_CALL_H_
