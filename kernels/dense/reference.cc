// Each routine as its definition.

#include <algorithm>
#include <optional>

#include "kernels/backend/reference_backend.h"
#include "kernels/dense/engine.h"
#include "kernels/dense/plain.h"

namespace rankmux::dense {
namespace {

using enum MatrixOp;

PlainMatrix Scaled(std::complex<double> scale, PlainMatrix matrix) {
  for (std::complex<double>& value : matrix.values) value *= scale;
  return matrix;
}

// For a triangular matrix as Cholesky's factor U: U^-1.
PlainMatrix InverseOfFactor(const PlainMatrix& stored, bool is_lower) {
  return stored.After(is_lower ? kAdjoint : kNone).Inverse(/*is_lower=*/false);
}

std::optional<PlainMatrix> Compute(const Call& call, const PlainMatrix& a, const PlainMatrix& b,
                                   const PlainMatrix& c) {
  switch (call.routine) {
    case Routine::kMultiply: {
      PlainMatrix sum = Scaled(call.alpha, a.After(call.a.op) * b.After(call.b.op));
      for (size_t i = 0; i < c.values.size(); ++i) sum.values[i] += call.beta * c.values[i];
      return sum;
    }
    case Routine::kSolve: {
      const PlainMatrix inverse = a.Inverse(call.a.is_lower).After(call.a.op);
      return Scaled(call.alpha, call.is_on_right ? c * inverse : inverse * c);
    }
    case Routine::kFactorise: {
      const std::optional<PlainMatrix> u = c.Factor();
      return u && call.c.is_lower ? u->After(kAdjoint) : u;
    }
    case Routine::kInvertTriangle:
      return c.Inverse(call.c.is_lower);
    case Routine::kInvertFactored: {
      const PlainMatrix inverse = InverseOfFactor(c, call.c.is_lower);
      return inverse * inverse.After(kAdjoint);
    }
    case Routine::kReduce: {
      const PlainMatrix inverse = InverseOfFactor(a, call.a.is_lower);
      return inverse.After(kAdjoint) * c * inverse;
    }
    default: {
      std::vector<double> eigenvalues;
      PlainMatrix vectors = a.Eigenvectors(eigenvalues);
      std::copy_n(eigenvalues.begin(), call.eigenvalues.size(), call.eigenvalues.begin());
      return vectors;
    }
  }
}

class ReferenceEngine final : public Engine {
 public:
  explicit ReferenceEngine(const ReferenceContext& /*context*/) {}

  absl::StatusOr<Outcome> Run(const Call& call) override {
    const PlainMatrix a = PlainMatrix::Of(call.a, call.is_complex);
    const PlainMatrix b = PlainMatrix::Of(call.b, call.is_complex);
    const PlainMatrix c = PlainMatrix::Of(call.reads_c() ? call.c : Matrix(), call.is_complex);
    if (!a.IsFinite() || !b.IsFinite() || !c.IsFinite()) return Outcome::kNoSolution;
    const std::optional<PlainMatrix> result = Compute(call, a, b, c);
    if (!result || !result->IsFinite()) return Outcome::kNoSolution;
    result->WriteTo(call.c, call.is_complex);
    return Outcome::kDone;
  }

  absl::StatusOr<Outcome> Gather(const Matrix& matrix, bool is_complex, DeviceSpan to) override {
    const PlainMatrix whole = PlainMatrix::Of(matrix, is_complex);
    whole.WriteTo({CyclicAxis::OfOneOwner(whole.rows),
                   CyclicAxis::OfOneOwner(whole.columns),
                   {{to.data, static_cast<size_t>(to.length)}}},
                  is_complex);
    return whole.IsFinite() ? Outcome::kDone : Outcome::kNoSolution;
  }
};

const ReferenceEngines::Add<ReferenceEngine> kRegistration;

}  // namespace
}  // namespace rankmux::dense
