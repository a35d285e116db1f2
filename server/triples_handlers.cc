#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>
#include <utility>

#include "kernels/triples/engine.h"
#include "server/handlers.h"

namespace rankmux::server {

// Its session writes the operands until it seals them. From then on only running jobs touch them.
struct ResidentTensors final : Resident {
  absl::Status Load(Worker& worker) override {
    if (calculator != nullptr) {
      RETURN_IF_ERROR(calculator->Reload(operands));
    } else {
      ASSIGN_OR_RETURN(calculator, worker.triples->Load(operands, budget));
    }
    device_bytes = calculator->device_bytes();
    if (operands.use_count() == 1) {  // The device has a copy.
      operands->ReleaseShelves();
      host_bytes = 0;
    }
    return absl::OkStatus();
  }

  absl::Status Evict(Worker& /*worker*/) override {
    if (host_bytes == 0) RETURN_IF_ERROR(operands->ClaimShelves());
    host_bytes = operands->shelves().size_bytes();
    return calculator->Unload(*operands);
  }

  int nv = 0;
  uint64_t budget = UINT64_MAX;
  bool sealed = false;
  std::shared_ptr<triples::Operands> operands;
  std::unique_ptr<triples::Calculator> calculator;
};

namespace {

using SharedTensors = std::shared_ptr<ResidentTensors>;

static_assert(v1::Tensor_ARRAYSIZE == triples::kNumTensors);

class LoadJob final : public RequestJob {
 public:
  LoadJob(SharedTensors tensors, Service& service, Done done)
      : RequestJob(std::move(done)), tensors_(std::move(tensors)) {
    Writes(service.long_jobs());
    Needs(*tensors_);
    kernel_seconds_ = 0;
  }

  absl::Status Run(Worker& worker, std::span<Job* const> /*batch*/) override {
    return tensors_->Fetch(worker);
  }

 private:
  const SharedTensors tensors_;
};

struct Range {
  uint64_t first, count;
};

class TriplesJob final : public RequestJob {
 public:
  TriplesJob(SharedTensors tensors, Range range, std::shared_ptr<Progress> progress,
             Service& service, Done done)
      : RequestJob(std::move(done)),
        tensors_(std::move(tensors)),
        range_(range),
        progress_(std::move(progress)) {
    Writes(service.long_jobs());
    Needs(*tensors_);
  }

  absl::Status Run(Worker& worker, std::span<Job* const> /*batch*/) override {
    // A slice lasts as long as it took to fetch the tensors, or evictions could starve the job.
    const Clock::time_point start = Clock::now();
    RETURN_IF_ERROR(tensors_->Fetch(worker));
    const Clock::time_point fetched = Clock::now();
    earliest_pause_ = fetched + (fetched - start);
    if (!sweep_) {
      sweep_.emplace(tensors_->nv, range_.first, range_.count, tensors_->calculator->box_shape(),
                     [this] { return ShouldPause(); });
    }
    RETURN_IF_ERROR(tensors_->calculator->Advance(*sweep_));
    if (paused() && progress_->cancelled) return absl::CancelledError("the request was cancelled");
    if (paused() && progress_->abandoned) return absl::UnavailableError("the daemon is stopping");
    return absl::OkStatus();
  }

  bool paused() const override { return tuples_done() < range_.count; }

 private:
  using Clock = std::chrono::steady_clock;

  uint64_t tuples_done() const { return sweep_ ? sweep_->tuples_done() : 0; }

  bool ShouldPause() const {
    progress_->fraction =
        static_cast<double>(tuples_done()) / std::max(1.0, static_cast<double>(range_.count));
    return progress_->cancelled || progress_->abandoned ||
           (IsInTheWay() && Clock::now() > earliest_pause_);
  }

  absl::StatusOr<v1::Reply> Conclude() override {
    progress_->fraction = 1;
    const triples::Energies energies = sweep_ ? sweep_->energies() : triples::Energies();
    v1::Reply reply;
    v1::TriplesResult& result = *reply.mutable_triples();
    result.set_energy(static_cast<double>(energies.t));
    result.set_energy_ct(static_cast<double>(energies.ct));
    result.set_first_tuple(range_.first);
    result.set_tuples(range_.count);
    result.set_total_tuples(triples::NumTuples(tensors_->nv));
    result.set_streamed(tensors_->calculator->streamed());
    if (std::isfinite(result.energy()) && std::isfinite(result.energy_ct())) return reply;
    return Invalid("the energy overflows: the tensors hold values that are far too large");
  }

  const SharedTensors tensors_;
  const Range range_;
  const std::shared_ptr<Progress> progress_;
  std::optional<triples::Sweep> sweep_;
  Clock::time_point earliest_pause_;
};

absl::StatusOr<Range> RangeOf(const v1::Triples& request, uint64_t total) {
  const uint64_t part = request.part(), parts = std::max<uint64_t>(1, request.parts());
  if (part >= parts)
    return Invalid("part is %d, and must be below parts, which is %d", part, parts);
  if (request.first_tuple() > total) {
    return Invalid("first_tuple is %d, and there are %d tuples", request.first_tuple(), total);
  }
  uint64_t count = total - request.first_tuple();
  if (request.max_tuples() > 0) count = std::min(count, request.max_tuples());
  const uint64_t each = count / parts, longer = count % parts;
  return Range{request.first_tuple() + part * each + std::min(part, longer),
               each + (part < longer ? 1 : 0)};
}

absl::Status CheckTensor(int tensor) {
  if (v1::Tensor_IsValid(tensor)) return absl::OkStatus();
  return Invalid("a tensor's number is %d, and must be in 0..%d", tensor, triples::kNumTensors - 1);
}

absl::StatusOr<SharedTensors> FindSealed(const Resources& resources, uint64_t handle) {
  ASSIGN_OR_RETURN(SharedTensors tensors, resources.Find<ResidentTensors>("tensors", handle));
  if (!tensors->sealed) return Invalid("the tensors are not sealed");
  return tensors;
}

JobOrError AnswerNow(const Done& done, const absl::StatusOr<v1::Reply>& reply) {
  done(reply, {});
  return nullptr;
}

}  // namespace

JobOrError Accept(const v1::CreateTensors& request, Resources& resources, const Done& done) {
  triples::Problem problem = {request.no(), request.nv(), request.is_complex(), request.with_ct()};
  for (const int tensor : request.row_major()) {
    RETURN_IF_ERROR(CheckTensor(tensor));
    problem.row_major.at(tensor) = true;
  }
  auto tensors = resources.service().residency().Make<ResidentTensors>();
  ASSIGN_OR_RETURN(tensors->operands, triples::Operands::Create(problem));
  tensors->host_bytes = tensors->operands->shelves().size_bytes();
  tensors->nv = request.nv();
  if (request.device_bytes() > 0) tensors->budget = request.device_bytes();
  return AnswerNow(done, WithHandle(resources.Add(tensors)));
}

JobOrError Accept(const v1::WriteTensor& request, Resources& resources, const Done& done) {
  ASSIGN_OR_RETURN(const auto tensors,
                   resources.Find<ResidentTensors>("tensors", request.tensors()));
  if (tensors->sealed) return Invalid("the tensors are sealed");
  RETURN_IF_ERROR(CheckTensor(request.tensor()));
  Lease lease;
  const std::span<const double> values = lease.View<double>(resources, "values", request.values());
  RETURN_IF_ERROR(lease.status());
  RETURN_IF_ERROR(tensors->operands->Write(static_cast<triples::Tensor>(request.tensor()),
                                           request.offset(), values));
  return AnswerNow(done, v1::Reply());
}

JobOrError Accept(const v1::SealTensors& request, Resources& resources, const Done& done) {
  ASSIGN_OR_RETURN(auto tensors, resources.Find<ResidentTensors>("tensors", request.tensors()));
  if (!tensors->sealed) {
    RETURN_IF_ERROR(tensors->operands->CheckComplete());
    tensors->sealed = true;
  }
  return std::make_unique<LoadJob>(std::move(tensors), resources.service(), done);
}

JobOrError Accept(const v1::GrantTensors& request, Resources& resources, const Done& done) {
  ASSIGN_OR_RETURN(const SharedTensors tensors, FindSealed(resources, request.tensors()));
  v1::Reply reply;
  reply.set_grant(resources.service().grants().For(tensors));
  return AnswerNow(done, reply);
}

JobOrError Accept(const v1::OpenTensors& request, Resources& resources, const Done& done) {
  const SharedTensors tensors = resources.service().grants().Open(request.grant());
  if (tensors == nullptr) {
    return absl::NotFoundError(absl::StrFormat(
        "grant %#x is stale: its tensors were freed, or are in another daemon", request.grant()));
  }
  return AnswerNow(done, WithHandle(resources.Add(tensors)));
}

JobOrError Accept(const v1::Triples& request, Resources& resources, const Done& done,
                  std::shared_ptr<Progress> progress) {
  ASSIGN_OR_RETURN(SharedTensors tensors, FindSealed(resources, request.tensors()));
  ASSIGN_OR_RETURN(const Range range, RangeOf(request, triples::NumTuples(tensors->nv)));
  return std::make_unique<TriplesJob>(std::move(tensors), range, std::move(progress),
                                      resources.service(), done);
}

}  // namespace rankmux::server
