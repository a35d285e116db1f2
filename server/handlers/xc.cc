// The request for an exchange-correlation energy and its potential.

#include <array>
#include <optional>
#include <utility>

#include "absl/strings/escaping.h"
#include "kernels/xc/engine.h"
#include "server/handlers/fields.h"

namespace rankmux::server {
namespace {

using Method = pw::Differentiation::Method;

// The stencils that CP2K's numbers stand for, with the c of pw::Damping.
constexpr std::array<std::pair<Method, double>, 7> kDerivatives = {{
    {Method::kExact, 0},          // PW
    {Method::kInterpolating, 3},  // SPLINE2
    {Method::kInterpolating, 2},  // SPLINE3
    {Method::kSmoothing, 3},      // SPLINE2_SMOOTH
    {Method::kSmoothing, 2},      // SPLINE3_SMOOTH
    {Method::kSmoothing, 5},      // NN10_SMOOTH
    {Method::kSmoothing, 25},     // NN50_SMOOTH
}};
constexpr std::array<double, 5> kSmoothings = {0, 3, 2, 5, 25};  // NONE, SPLINE2 and 3, NN10 and 50

class XcJob final : public FieldJob {
 public:
  XcJob(FieldReader reader, xc::Call call) : FieldJob(std::move(reader)), call_(std::move(call)) {}

 private:
  absl::Status Compute(Worker& worker, std::span<Job* const> /*batch*/) override {
    RETURN_IF_ERROR(Place(worker));
    ASSIGN_OR_RETURN(result_, worker.engine<xc::Engine>().Run(call_));
    return absl::OkStatus();
  }

  absl::StatusOr<v1::Reply> MakeReply() override {
    v1::Reply reply;
    reply.mutable_xc()->set_energy(result_.energy);
    for (const auto& row : result_.virial)
      reply.mutable_xc()->mutable_virial()->Add(row.begin(), row.end());
    return reply;
  }

  const xc::Call call_;
  xc::Result result_;
};

absl::StatusOr<xc::Mixture> DecodeMixture(const v1::ExchangeCorrelation& request) {
  if (request.terms().empty() || request.terms_size() > xc::Mixture::kMaxTerms)
    return Invalid("terms has %d elements, outside 1..%d", request.terms_size(),
                   xc::Mixture::kMaxTerms);
  xc::Mixture mixture = {.density_cutoff = request.density_cutoff(),
                         .gradient_cutoff = request.gradient_cutoff(),
                         .tau_cutoff = request.tau_cutoff()};
  for (const v1::XcTerm& term : request.terms()) {
    const std::optional<int32_t> functional = xc::FindFunctional(term.functional());
    if (!functional)
      return Invalid("the functional \"%.40s\" is unknown", absl::CHexEscape(term.functional()));
    mixture.terms[mixture.num_terms++] = {*functional, term.scale()};
  }
  return mixture;
}

absl::Status ReadSpin(const v1::XcSpin& message, FieldReader& reader, xc::Spin& spin) {
  const auto read = [&](const char* name, bool is_present, const v1::Field& given, Access access,
                        std::optional<pw::Field>& field) {
    return is_present ? reader.Read(name, given, access, field.emplace()) : absl::OkStatus();
  };
  using enum Access;
  RETURN_IF_ERROR(reader.Read("rho", message.rho(), kRead, spin.rho));
  RETURN_IF_ERROR(
      read("rho_waves", message.has_rho_waves(), message.rho_waves(), kRead, spin.rho_waves));
  RETURN_IF_ERROR(read("tau", message.has_tau(), message.tau(), kRead, spin.tau));
  RETURN_IF_ERROR(read("v_rho", message.has_v_rho(), message.v_rho(), kOverwrite, spin.v_rho));
  if (std::max(message.gradient_size(), message.flux_size()) > 3)
    return Invalid("gradient and flux have at most 3 fields");
  spin.gradient.resize(message.gradient_size());
  spin.flux.resize(message.flux_size());
  for (int k = 0; k < message.gradient_size(); ++k)
    RETURN_IF_ERROR(reader.Read("gradient", message.gradient(k), kRead, spin.gradient[k]));
  for (int k = 0; k < message.flux_size(); ++k)
    RETURN_IF_ERROR(reader.Read("flux", message.flux(k), kOverwrite, spin.flux[k]));
  return read("v_tau", message.has_v_tau(), message.v_tau(), kOverwrite, spin.v_tau);
}

ReplyOrJob ExchangeCorrelation(const v1::ExchangeCorrelation& request,
                               const RequestContext& context) {
  if (request.xc_deriv() >= kDerivatives.size())
    return Invalid("xc_deriv is %d, outside 0..%d", request.xc_deriv(), kDerivatives.size() - 1);
  if (request.xc_smooth_rho() >= kSmoothings.size())
    return Invalid("xc_smooth_rho is %d, outside 0..%d", request.xc_smooth_rho(),
                   kSmoothings.size() - 1);
  const auto [method, c] = kDerivatives[request.xc_deriv()];
  xc::Call call = {.spins = std::vector<xc::Spin>(request.spins_size()),
                   .differentiation = {.method = method, .c = c},
                   .smoothing = kSmoothings[request.xc_smooth_rho()],
                   .point_volume = request.point_volume()};
  ASSIGN_OR_RETURN(call.mixture, DecodeMixture(request));
  ASSIGN_OR_RETURN(call.differentiation.reciprocal, DecodeReciprocal(request.reciprocal()));
  if (call.mixture.needs_gradient() && request.reciprocal().empty())
    return Invalid("the functional depends on the gradient, which needs reciprocal");

  FieldReader reader(context);
  for (int s = 0; s < request.spins_size(); ++s)
    RETURN_IF_ERROR(ReadSpin(request.spins(s), reader, call.spins[s]));
  RETURN_IF_ERROR(xc::Check(call));
  return std::make_unique<XcJob>(std::move(reader), std::move(call));
}

const Handlers kHandlers(xc::Engine::kKind, ExchangeCorrelation);

}  // namespace
}  // namespace rankmux::server
