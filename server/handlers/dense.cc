// The requests for dense linear algebra, and for the cache of its operands.

#include <array>
#include <string>
#include <utility>

#include "kernels/dense/engine.h"
#include "server/handlers/matrix_cache.h"
#include "server/session/handler.h"

namespace rankmux::server {
namespace {

using dense::Engine;
using dense::Outcome;

constexpr size_t kMaxKeyBytes = 64;
constexpr int kMaxKeys = 16;

static_assert(int{v1::DenseForm_MAX} == static_cast<int>(dense::Form::kHermitian));
static_assert(int{v1::DenseOp_MAX} == static_cast<int>(MatrixOp::kAdjoint));
static_assert(int{v1::DenseRoutine_MAX} == static_cast<int>(dense::Routine::kDiagonalise));

CyclicAxis Decode(const v1::DenseAxis& axis) {
  return {axis.size(), axis.block() != 0 ? axis.block() : std::max(1, axis.size()),
          axis.owners() != 0 ? axis.owners() : 1, axis.offset()};
}

std::complex<double> Decode(const v1::DenseScalar& scalar) {
  return {scalar.real(), scalar.imaginary()};
}

absl::StatusOr<dense::Matrix> Decode(const char* name, const v1::DenseMatrix& given,
                                     bool may_be_cached, Operands& operands) {
  if (!v1::DenseForm_IsValid(given.form()))
    return Invalid("%s: form is %d, outside 0..%d", name, given.form(), v1::DenseForm_MAX);
  if (!v1::DenseOp_IsValid(given.op()))
    return Invalid("%s: op is %d, outside 0..%d", name, given.op(), v1::DenseOp_MAX);
  const size_t key_limit = may_be_cached ? kMaxKeyBytes : 0;
  if (given.key().size() > key_limit)
    return Invalid("%s: key has %d bytes, and the limit is %d", name, given.key().size(),
                   key_limit);
  if (given.parts().empty() && given.key().empty() && given.rows().size() != 0)
    return Invalid("%s has neither parts nor a key", name);
  if (!given.key().empty() && given.rows().size() == 0)
    return Invalid("%s has a key, and no rows", name);
  dense::Matrix matrix = {.rows = Decode(given.rows()),
                          .columns = Decode(given.columns()),
                          .form = static_cast<dense::Form>(given.form()),
                          .is_lower = given.lower(),
                          .op = static_cast<MatrixOp>(given.op())};
  for (const v1::Region& part : given.parts())
    matrix.parts.push_back(operands.InSegment<double>(name, part));
  return matrix;
}

class DenseJob final : public RequestJob {
 public:
  DenseJob(Operands operands, dense::Call call, std::array<std::string, 2> keys,
           std::shared_ptr<MatrixCache> cache)
      : RequestJob(std::move(operands)),
        call_(std::move(call)),
        keys_(std::move(keys)),
        cache_(std::move(cache)) {}

 private:
  // The job does not call Needs for the cache, so that a shortage of memory can evict that too.
  absl::Status Compute(Worker& worker, std::span<Job* const> /*batch*/) override {
    dense::Call call = call_;
    std::array<std::shared_ptr<DeviceArray>, 2> cached;
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (keys_[i].empty()) continue;
      dense::Matrix& matrix = i == 0 ? call.a : call.b;
      ASSIGN_OR_RETURN(cached[i], FindOrKeep(worker, keys_[i], matrix));
      if (cached[i] != nullptr) matrix.gathered = cached[i]->span().data;
      if (cached[i] == nullptr && matrix.parts.empty()) {
        outcome_ = v1::DENSE_OUTCOME_NOT_CACHED;
        return absl::OkStatus();
      }
    }
    ASSIGN_OR_RETURN(const Outcome outcome, worker.engine<Engine>().Run(call));
    outcome_ = outcome == Outcome::kDone ? v1::DENSE_OUTCOME_DONE : v1::DENSE_OUTCOME_NO_SOLUTION;
    return absl::OkStatus();
  }

  // Null if the matrix is not in the cache, and cannot be put there.
  absl::StatusOr<std::shared_ptr<DeviceArray>> FindOrKeep(Worker& worker, const std::string& key,
                                                          const dense::Matrix& matrix) const {
    const int64_t length = matrix.elements() * call_.width();
    std::shared_ptr<DeviceArray> array = cache_->Find(key);
    if (array != nullptr && array->span().length == length) return array;
    if (matrix.parts.empty()) return nullptr;

    auto& engine = worker.engine<Engine>();
    const uint64_t limit = engine.CacheBytes();
    if (length * sizeof(double) > limit) return nullptr;
    array = worker.arrays->NewArray();
    const absl::Status grown = worker.arrays->Grow(*array, length);
    const absl::StatusOr<Outcome> outcome =
        grown.ok() ? engine.Gather(matrix, call_.is_complex, array->span()) : grown;
    if (!outcome.ok() && !absl::IsResourceExhausted(outcome.status())) return outcome.status();
    if (!outcome.ok() || *outcome != Outcome::kDone) return nullptr;
    RETURN_IF_ERROR(cache_->Keep(worker, key, array, limit));
    return array;
  }

  absl::StatusOr<v1::Reply> MakeReply() override {
    v1::Reply reply;
    reply.set_dense(outcome_);
    return reply;
  }

  const dense::Call call_;
  const std::array<std::string, 2> keys_;  // Of a and b.
  const std::shared_ptr<MatrixCache> cache_;
  v1::DenseOutcome outcome_ = v1::DENSE_OUTCOME_DONE;
};

ReplyOrJob DenseCall(const v1::DenseCall& request, const RequestContext& context) {
  if (!v1::DenseRoutine_IsValid(request.routine()))
    return Invalid("routine is %d, outside 0..%d", request.routine(), v1::DenseRoutine_MAX);
  Operands operands(context.handles, context.group);
  dense::Call call = {
      .routine = static_cast<dense::Routine>(request.routine()),
      .is_complex = request.complex(),
      .alpha = Decode(request.alpha()),
      .beta = Decode(request.beta()),
      .is_on_right = request.on_right(),
      .eigenvalues = operands.InSegment<double>("eigenvalues", request.eigenvalues())};
  const bool may_cache_a = call.routine != dense::Routine::kDiagonalise;
  ASSIGN_OR_RETURN(call.a, Decode("a", request.a(), may_cache_a, operands));
  ASSIGN_OR_RETURN(call.b, Decode("b", request.b(), /*may_be_cached=*/true, operands));
  ASSIGN_OR_RETURN(call.c, Decode("c", request.c(), /*may_be_cached=*/false, operands));
  RETURN_IF_ERROR(operands.status());
  RETURN_IF_ERROR(dense::Check(call));

  std::array keys = {request.a().key(), request.b().key()};
  std::shared_ptr<MatrixCache> cache;
  if (!keys[0].empty() || !keys[1].empty()) {
    ASSIGN_OR_RETURN(cache, context.handles.Find<MatrixCache>("cache", request.cache()));
  }
  return std::make_unique<DenseJob>(std::move(operands), std::move(call), std::move(keys),
                                    std::move(cache));
}

ReplyOrJob OpenMatrixCache(const v1::OpenMatrixCache& /*request*/, const RequestContext& context) {
  return ReplyWithHandle(context.handles, context.service.Common<MatrixCache>());
}

ReplyOrJob FindMatrices(const v1::FindMatrices& request, const RequestContext& context) {
  if (request.keys_size() > kMaxKeys)
    return Invalid("there are %d keys, and the limit is %d", request.keys_size(), kMaxKeys);
  ASSIGN_OR_RETURN(const auto cache, context.handles.Find<MatrixCache>("cache", request.cache()));
  v1::Reply reply;
  for (const std::string& key : request.keys()) reply.add_found(cache->Has(key));
  return reply;
}

const Handlers kHandlers(Engine::kKind, DenseCall, OpenMatrixCache, FindMatrices);

}  // namespace
}  // namespace rankmux::server
