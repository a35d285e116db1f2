#include "client/cp2k/dense/check.h"

#include <algorithm>
#include <new>

#include "client/cp2k/dense/probe.h"

namespace rankmux::cp2k::dense {
namespace {

// Of a residual. The libraries invert small diagonal blocks in their triangular solves, which costs
// some digits.
constexpr double kTolerance = 1e-11;

Matrix With(Matrix matrix, rankmux_v1_DenseOp op) {
  matrix.op = op;
  return matrix;
}

Matrix As(Matrix matrix, rankmux_v1_DenseForm form) {
  matrix.form = form;
  return matrix;
}

// A triangle as Cholesky's factor U, and as U^H.
Matrix Factor(const Matrix& stored) {
  return With(As(stored, kTriangular), stored.is_lower ? kAdjoint : kNoOp);
}
Matrix AdjointFactor(const Matrix& stored) {
  return With(As(stored, kTriangular), stored.is_lower ? kNoOp : kAdjoint);
}

}  // namespace

Inspection::Inspection(const Call& call, const Communicator& communicator, bool copies_inputs)
    : call_(call),
      communicator_(communicator),
      inputs_{call.a, call.b, call.reads_c() ? call.c : Matrix()} {
  if (!copies_inputs) return;
  int32_t has_failed = 0;
  try {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      copies_[i].resize(inputs_[i].local_values());
      const Matrix copy = inputs_[i].At(copies_[i].data());
      inputs_[i].CopyTo(copy);
      inputs_[i] = copy;
    }
  } catch (const std::bad_alloc&) {
    has_failed = 1;
  }
  has_memory_ = std::ranges::count(communicator.AllGather(has_failed), 1) == 0;
}

Comparison Inspection::Judge(const Results& ours) const {
  const double residual = ResidualOf(ours);
  return {residual, !(residual <= kTolerance)};
}

Comparison Inspection::CompareWithOriginal(const Results& ours) const {
  struct Extremes {
    void Add(const Extremes& other) {
      difference = std::max(difference, other.difference);
      value = std::max(value, other.value);
    }

    double difference, value;
  } own = {LargestDifference(ours.eigenvalues, call_.eigenvalues), LargestOf(call_.eigenvalues)},
    all = {};
  for (int32_t j = 0; !call_.is_eigenproblem() && j < call_.c.local_columns(); ++j) {
    const std::span<const double> cp2ks = call_.c.StoredValues(j);
    own.Add({LargestDifference(ours.c.StoredValues(j), cp2ks), LargestOf(cp2ks)});
  }
  for (const Extremes& rank : communicator_.AllGather(own)) all.Add(rank);
  const double difference = all.difference / std::max(1.0, all.value);

  // Small residuals do not show that both have found the same eigenvalues.
  constexpr double kOtherLevels = 1e-7;
  const bool has_other_levels = call_.is_eigenproblem() && difference > kOtherLevels;
  const bool is_wrong = has_other_levels || Judge(ours).is_wrong ||
                        (difference > kTolerance && Judge({call_.c, call_.eigenvalues}).is_wrong);
  return {difference, is_wrong};
}

double Inspection::ResidualOf(const Results& results) const {
  const auto& [a, b, old] = inputs_;
  const Matrix& c = results.c;
  std::vector<Term> terms;
  switch (call_.routine) {
    case rankmux_v1_DENSE_ROUTINE_MULTIPLY:
      terms = {{-1, {c}}, {call_.alpha, {a, b}}};
      if (call_.reads_c()) terms.push_back({call_.beta, {old}});
      break;
    case rankmux_v1_DENSE_ROUTINE_SOLVE:
      terms = {{-1, call_.is_on_right ? std::vector{c, a} : std::vector{a, c}},
               {call_.alpha, {old}}};
      break;
    case rankmux_v1_DENSE_ROUTINE_FACTORISE:
      terms = {{-1, {AdjointFactor(c), Factor(c)}}, {1, {old}}};
      break;
    case rankmux_v1_DENSE_ROUTINE_INVERT_TRIANGLE:
      terms = {{-1, {old, c}}, {1}};
      break;
    case rankmux_v1_DENSE_ROUTINE_INVERT_FACTORED:
      terms = {{-1, {Factor(old), As(c, kHermitian), AdjointFactor(old)}}, {1}};
      break;
    case rankmux_v1_DENSE_ROUTINE_REDUCE:
      terms = {{-1, {AdjointFactor(a), c, Factor(a)}}, {1, {old}}};
      break;
    default:
      return ResidualOfEigenpairs(results);
  }
  return dense::ResidualOf(terms, c.columns.size, communicator_);
}

double Inspection::ResidualOfEigenpairs(const Results& results) const {
  const Matrix& vectors = results.c;
  const std::array<Term, 2> equation = {
      {{-1, {inputs_[0], vectors}}, {1, {vectors}, results.eigenvalues}}};
  const std::array<Term, 2> overlaps = {{{-1, {With(vectors, kAdjoint), vectors}}, {1}}};
  const double residual = dense::ResidualOf(equation, vectors.columns.size, communicator_);
  return std::max(residual, dense::ResidualOf(overlaps, vectors.columns.size, communicator_));
}

}  // namespace rankmux::cp2k::dense
