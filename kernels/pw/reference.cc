// The reference engine for transforms.

#include <complex>

#include "base/status.h"
#include "kernels/backend/reference_backend.h"
#include "kernels/pw/engine.h"
#include "kernels/pw/plain.h"

namespace rankmux::pw {
namespace {

class ReferenceEngine final : public Engine {
 public:
  explicit ReferenceEngine(const ReferenceContext& context) : heartbeat_(context.heartbeat) {}

  absl::Status Run(const Transform& transform) override {
    const auto factor_of = [&](const Term& term) {
      return [&](const Int3& m) -> std::complex<double> {
        if (term.derivative == kNoDerivative) return term.scale;
        const auto& row = transform.reciprocal[term.derivative];
        return {0, term.scale * (row[0] * m[0] + row[1] * m[1] + row[2] * m[2])};
      };
    };
    for (const auto* terms : {&transform.inputs, &transform.outputs}) {
      for (const Term& term : *terms) RETURN_IF_ERROR(plain::CheckRoom(term.field.size));
    }
    plain::Coefficients sum;
    for (const Term& input : transform.inputs)
      sum = plain::Add(sum, plain::Read(input.field, heartbeat_), factor_of(input));
    for (const Term& output : transform.outputs)
      plain::Write(plain::Add({}, sum, factor_of(output)), output.field, heartbeat_);
    return absl::OkStatus();
  }

 private:
  Heartbeat& heartbeat_;
};

const ReferenceEngines::Add<ReferenceEngine> kRegistration;

}  // namespace
}  // namespace rankmux::pw
