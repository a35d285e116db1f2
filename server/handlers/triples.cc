// The requests for tensors and triples.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "kernels/triples/engine.h"
#include "server/session/handler.h"

namespace rankmux::server {
namespace {

// The session that made the tensors writes them until it seals them. From then on only long jobs
// and eviction touch them, so one thread at a time.
struct ResidentTensors final : Resident {
  absl::Status Load(Worker& worker) override {
    if (calculator != nullptr) {
      RETURN_IF_ERROR(calculator->Reload(host));
    } else {
      ASSIGN_OR_RETURN(calculator, worker.engine<triples::Engine>().Load(host, budget));
    }
    device_bytes = calculator->device_bytes();
    if (calculator->has_copy()) {
      host->ReleasePages();
      host_bytes = 0;
    }
    return absl::OkStatus();
  }

  absl::Status Evict(Worker& /*worker*/) override {
    if (host_bytes == 0) RETURN_IF_ERROR(host->ClaimPages());  // Load has released them.
    host_bytes = host->storage().size_bytes();
    return calculator->Unload(*host);
  }

  uint64_t budget = UINT64_MAX;
  bool sealed = false;
  std::shared_ptr<triples::HostTensors> host;
  std::unique_ptr<triples::Calculator> calculator;
};

using triples::Range;
using SharedTensors = std::shared_ptr<ResidentTensors>;

static_assert(v1::Tensor_ARRAYSIZE == triples::kNumTensors);

// Writes values that lie in an array. The session's own thread writes those that lie in a segment,
// so it waits for this job to keep the writes in order.
class WriteJob final : public RequestJob {
 public:
  WriteJob(Operands operands, std::function<absl::Status()> write)
      : RequestJob(std::move(operands)), write_(std::move(write)) {
    kernel_seconds_ = 0;
  }

  bool blocks_session() const override { return true; }

 private:
  absl::Status Compute(Worker& /*worker*/, std::span<Job* const> /*batch*/) override {
    return write_();
  }

  const std::function<absl::Status()> write_;
};

class LoadJob final : public RequestJob {
 public:
  LoadJob(SharedTensors tensors, const HandleTable& handles)
      : RequestJob(Operands(handles)), tensors_(std::move(tensors)) {
    Needs(*tensors_);
    kernel_seconds_ = 0;
  }

  bool is_long() const override { return true; }

 private:
  absl::Status Compute(Worker& worker, std::span<Job* const> /*batch*/) override {
    return tensors_->Fetch(worker);
  }

  const SharedTensors tensors_;
};

class TriplesJob final : public RequestJob {
 public:
  TriplesJob(SharedTensors tensors, Range range, const RequestContext& context)
      : RequestJob(Operands(context.handles)),
        tensors_(std::move(tensors)),
        range_(range),
        progress_(context.progress.Track(context.request_id)) {
    Needs(*tensors_);
  }

  bool is_long() const override { return true; }
  bool paused() const override { return tuples_done() < range_.count; }

 private:
  using Clock = std::chrono::steady_clock;

  absl::Status Compute(Worker& worker, std::span<Job* const> /*batch*/) override {
    // A slice lasts at least as long as fetching the tensors did, so that evictions cannot starve
    // the job.
    const Clock::time_point start = Clock::now();
    RETURN_IF_ERROR(tensors_->Fetch(worker));
    const Clock::time_point fetched = Clock::now();
    earliest_pause_ = fetched + (fetched - start);
    if (!sweep_) {
      sweep_.emplace(tensors_->host->layout(), range_, tensors_->calculator->box_shape(),
                     [this] { return ShouldPause(); });
    }
    RETURN_IF_ERROR(tensors_->calculator->Advance(*sweep_));
    if (paused() && progress_->cancelled) return absl::CancelledError("the request was cancelled");
    if (paused() && progress_->abandoned) return absl::UnavailableError("the daemon is stopping");
    return absl::OkStatus();
  }

  uint64_t tuples_done() const { return sweep_ ? sweep_->tuples_done() : 0; }

  bool ShouldPause() const {
    progress_->fraction =
        static_cast<double>(tuples_done()) / std::max(1.0, static_cast<double>(range_.count));
    return progress_->cancelled || progress_->abandoned ||
           (ShouldYield() && Clock::now() > earliest_pause_);
  }

  absl::StatusOr<v1::Reply> MakeReply() override {
    progress_->fraction = 1;
    const triples::Energies energies = sweep_ ? sweep_->energies() : triples::Energies();
    v1::Reply reply;
    v1::TriplesResult& result = *reply.mutable_triples();
    result.set_energy(static_cast<double>(energies.t));
    result.set_energy_ct(static_cast<double>(energies.ct));
    result.set_first_tuple(range_.first);
    result.set_tuples(range_.count);
    result.set_total_tuples(triples::NumTuples(tensors_->host->layout()));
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

absl::StatusOr<Range> RangeOf(const v1::Triples& request, const triples::Layout& layout) {
  const uint64_t total = triples::NumTuples(layout);
  const uint64_t part = request.part(), parts = std::max<uint64_t>(1, request.parts());
  if (part >= parts)
    return Invalid("part is %d, and must be below parts, which is %d", part, parts);
  if (request.first_tuple() > total) {
    return Invalid("first_tuple is %d, and there are %d tuples", request.first_tuple(), total);
  }
  uint64_t count = total - request.first_tuple();
  if (request.max_tuples() > 0) count = std::min(count, request.max_tuples());
  return triples::PartOf(layout, {request.first_tuple(), count}, part, parts);
}

absl::Status CheckTensor(int tensor) {
  if (v1::Tensor_IsValid(tensor)) return absl::OkStatus();
  return Invalid("a tensor's number is %d, and must be in 0..%d", tensor, triples::kNumTensors - 1);
}

absl::StatusOr<triples::Block> BlockOf(const v1::WriteTensor& request) {
  RETURN_IF_ERROR(CheckTensor(request.tensor()));
  const v1::SpinBlock spins = request.spins();
  if (!v1::SpinBlock_IsValid(spins))
    return Invalid("spins is %d, and must be in 0..%d", spins, v1::SpinBlock_MAX);
  return triples::Block{static_cast<triples::Tensor>(request.tensor()),
                        spins == v1::SPIN_BLOCK_BETA || spins == v1::SPIN_BLOCK_BETA_ALPHA ? 1 : 0,
                        spins == v1::SPIN_BLOCK_BETA || spins == v1::SPIN_BLOCK_ALPHA_BETA ? 1 : 0};
}

absl::StatusOr<triples::Problem> ProblemOf(const v1::CreateTensors& request) {
  triples::Problem problem = {request.no(), request.nv(), request.is_complex(), request.with_ct()};
  if (request.has_open_shell()) {
    if (problem.no != 0 || problem.nv != 0) return Invalid("open_shell is given beside no or nv");
    problem.no = request.open_shell().no_alpha();
    problem.nv = request.open_shell().nv_alpha();
    problem.beta = {request.open_shell().no_beta(), request.open_shell().nv_beta()};
  }
  problem.naux = request.naux();
  for (const int tensor : request.row_major()) {
    RETURN_IF_ERROR(CheckTensor(tensor));
    problem.row_major.at(tensor) = true;
  }
  return problem;
}

absl::StatusOr<SharedTensors> FindSealed(const HandleTable& handles, uint64_t handle) {
  ASSIGN_OR_RETURN(SharedTensors tensors, handles.Find<ResidentTensors>("tensors", handle));
  if (!tensors->sealed) return Invalid("the tensors are not sealed");
  return tensors;
}

ReplyOrJob CreateTensors(const v1::CreateTensors& request, const RequestContext& context) {
  ASSIGN_OR_RETURN(const triples::Problem problem, ProblemOf(request));
  auto tensors = context.service.residency().Make<ResidentTensors>();
  ASSIGN_OR_RETURN(tensors->host, triples::HostTensors::Create(problem));
  tensors->host_bytes = tensors->host->storage().size_bytes();
  if (request.device_bytes() > 0) tensors->budget = request.device_bytes();
  return ReplyWithHandle(context.handles, tensors);
}

ReplyOrJob WriteTensor(const v1::WriteTensor& request, const RequestContext& context) {
  ASSIGN_OR_RETURN(const auto tensors,
                   context.handles.Find<ResidentTensors>("tensors", request.tensors()));
  if (tensors->sealed) return Invalid("the tensors are sealed");
  ASSIGN_OR_RETURN(const triples::Block block, BlockOf(request));
  Operands operands(context.handles, context.group);
  const std::span<const double> values = operands.OnHost("values", request.values(), Access::kRead);
  RETURN_IF_ERROR(operands.status());
  const auto write = [=, offset = request.offset()] {
    return tensors->host->Write(block, offset, values);
  };
  if (operands.needs_staging()) return std::make_unique<WriteJob>(std::move(operands), write);
  RETURN_IF_ERROR(write());
  return v1::Reply();
}

ReplyOrJob SealTensors(const v1::SealTensors& request, const RequestContext& context) {
  ASSIGN_OR_RETURN(auto tensors,
                   context.handles.Find<ResidentTensors>("tensors", request.tensors()));
  if (!tensors->sealed) {
    RETURN_IF_ERROR(tensors->host->Seal());
    tensors->sealed = true;
  }
  return std::make_unique<LoadJob>(std::move(tensors), context.handles);
}

ReplyOrJob GrantTensors(const v1::GrantTensors& request, const RequestContext& context) {
  ASSIGN_OR_RETURN(const SharedTensors tensors, FindSealed(context.handles, request.tensors()));
  v1::Reply reply;
  reply.set_grant(context.service.grants().For(tensors));
  return reply;
}

ReplyOrJob OpenTensors(const v1::OpenTensors& request, const RequestContext& context) {
  const auto tensors = context.service.grants().Open<ResidentTensors>(request.grant());
  if (tensors == nullptr) {
    return absl::NotFoundError(absl::StrFormat(
        "grant %#x is stale: its tensors were freed, or are in another daemon", request.grant()));
  }
  return ReplyWithHandle(context.handles, tensors);
}

ReplyOrJob Triples(const v1::Triples& request, const RequestContext& context) {
  ASSIGN_OR_RETURN(SharedTensors tensors, FindSealed(context.handles, request.tensors()));
  ASSIGN_OR_RETURN(const Range range, RangeOf(request, tensors->host->layout()));
  return std::make_unique<TriplesJob>(std::move(tensors), range, context);
}

const Handlers kHandlers(triples::Engine::kKind, CreateTensors, WriteTensor, SealTensors,
                         GrantTensors, OpenTensors, Triples);

}  // namespace
}  // namespace rankmux::server
