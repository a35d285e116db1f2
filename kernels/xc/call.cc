#include "kernels/xc/call.h"

#include <string>

#include "base/status.h"
#include "kernels/pw/validation.h"

namespace rankmux::xc {
namespace {

absl::Status CheckSpin(const Call& call, size_t index) {
  const Spin& spin = call.spins[index];
  const auto check = [&](const char* member, const pw::Field& field, bool is_real) {
    const std::string name = absl::StrFormat("spins[%d].%s", index, member);
    RETURN_IF_ERROR(pw::Check(name, field));
    if (field.size != call.size()) return Invalid("%s has another npts than spins[0].rho", name);
    if (field.is_real() != is_real)
      return Invalid("%s must have %s", name, is_real ? "boxes, and no waves" : "waves");
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(check("rho", spin.rho, true));
  if (spin.rho_waves) RETURN_IF_ERROR(check("rho_waves", *spin.rho_waves, false));
  if (spin.tau) RETURN_IF_ERROR(check("tau", *spin.tau, true));
  if (spin.v_rho) RETURN_IF_ERROR(check("v_rho", *spin.v_rho, true));
  if (spin.v_tau) RETURN_IF_ERROR(check("v_tau", *spin.v_tau, true));
  for (const pw::Field& field : spin.gradient) RETURN_IF_ERROR(check("gradient", field, true));
  for (const pw::Field& field : spin.flux) RETURN_IF_ERROR(check("flux", field, true));

  if (!spin.gradient.empty() || !spin.flux.empty()) {
    if (spin.gradient.size() != 3 || (!spin.flux.empty() && spin.flux.size() != 3))
      return Invalid("spins[%d] has %d fields of gradient and %d of flux, and needs 3", index,
                     spin.gradient.size(), spin.flux.size());
    if (!call.mixture.needs_gradient() || spin.rho_waves || call.smoothing != 0)
      return Invalid(
          "spins[%d] has a gradient, which needs a functional of it, and neither rho_waves nor "
          "smoothing",
          index);
  }
  if (call.mixture.needs_tau() && !spin.tau)
    return Invalid("spins[%d] lacks tau, which the functional needs", index);
  if (!call.mixture.needs_tau() && (spin.tau || spin.v_tau))
    return Invalid("spins[%d] has tau or v_tau, and the functional does not depend on tau", index);
  return absl::OkStatus();
}

}  // namespace

absl::Status Check(const Call& call) {
  if (call.spins.empty() || call.spins.size() > 2)
    return Invalid("spins has %d elements, outside 1..2", call.spins.size());
  for (size_t index = 0; index < call.spins.size(); ++index)
    RETURN_IF_ERROR(CheckSpin(call, index));
  return absl::OkStatus();
}

}  // namespace rankmux::xc
