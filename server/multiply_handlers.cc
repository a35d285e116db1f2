#include <functional>
#include <utility>
#include <vector>

#include "kernels/multiply/engine.h"
#include "proto/wire.h"
#include "server/handlers.h"
#include "server/resident_array.h"

namespace rankmux::server {
namespace {

using multiply::Engine;

static_assert(sizeof(multiply::Task) == wire::kMultiplyTaskBytes);

constexpr uint32_t kMaxExtraRepeats = 1000;

using SharedArray = std::shared_ptr<ResidentArray>;

// One step on one array, which runs alone.
class ArrayJob final : public RequestJob {
 public:
  using Step = std::function<absl::Status(Worker&, ResidentArray&)>;
  enum class Access : uint8_t { kRead, kWrite };

  ArrayJob(SharedArray resident, Access access, Step step, Done done)
      : RequestJob(std::move(done)), resident_(std::move(resident)), step_(std::move(step)) {
    access == Access::kWrite ? Writes(resident_->turns()) : Reads(resident_->turns());
    Needs(*resident_);
    kernel_seconds_ = 0;
  }

  absl::Status Run(Worker& worker, std::span<Job* const> /*batch*/) override {
    return step_(worker, *resident_);
  }

 private:
  const SharedArray resident_;
  const Step step_;
};

class MultiplyJob final : public RequestJob {
 public:
  struct Operands {
    SharedArray a, b, c;
    std::span<const multiply::Task> tasks;
    double alpha;
    multiply::Repeats repeats;
    Lease lease;
  };

  MultiplyJob(Operands operands, Done done)
      : RequestJob(std::move(done)), operands_(std::move(operands)) {
    Reads(operands_.a->turns());
    Reads(operands_.b->turns());
    Writes(operands_.c->turns());
    for (const SharedArray& operand : {operands_.a, operands_.b, operands_.c}) Needs(*operand);
  }

  bool Matches(const Job& other) const override {
    const auto* job = dynamic_cast<const MultiplyJob*>(&other);
    return job != nullptr && job->operands_.repeats == operands_.repeats;
  }

  double size() const override { return 1.0 / Engine::kMaxBatches; }

  absl::Status Run(Worker& worker, std::span<Job* const> jobs) override {
    std::vector<multiply::Batch> batches;
    for (const Job* job : jobs) {
      const Operands& of = static_cast<const MultiplyJob*>(job)->operands_;
      for (const SharedArray& operand : {of.a, of.b, of.c}) RETURN_IF_ERROR(operand->Fetch(worker));
      batches.push_back({of.tasks, of.alpha, &of.a->array(), &of.b->array(), &of.c->array()});
    }
    ASSIGN_OR_RETURN(const auto verdicts, worker.multiply->Run(batches, operands_.repeats));
    for (size_t i = 0; i < jobs.size(); ++i) {
      if (absl::IsInternal(verdicts[i])) return verdicts[i];
      static_cast<MultiplyJob*>(jobs[i])->verdict_ = verdicts[i];
    }
    kernel_seconds_ = worker.multiply->kernel_seconds();
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<v1::Reply> Conclude() override {
    RETURN_IF_ERROR(verdict_);
    return v1::Reply();
  }

  const Operands operands_;
  absl::Status verdict_;
};

using Step = ArrayJob::Step;

absl::StatusOr<Step> Growth(uint64_t length) {
  if (length > multiply::kMaxLength) {
    return Invalid("length is %d, and the limit is %d", length, multiply::kMaxLength);
  }
  return [length](Worker& worker, ResidentArray& resident) {
    return resident.Grow(worker, static_cast<int64_t>(length));
  };
}

// `transfer` is Engine::Write or Engine::Read.
template <class Method>
absl::StatusOr<Step> Transfer(Method transfer, uint64_t offset, const v1::Region& region,
                              const Resources& resources) {
  Lease lease;
  const std::span<double> values = lease.View<double>(resources, "values", region);
  RETURN_IF_ERROR(lease.status());
  return [=, lease = std::move(lease)](Worker& worker, ResidentArray& resident) {
    const uint64_t length = resident.length();
    if (offset > length || values.size() > length - offset) {
      return Invalid("%d values at offset %d lie outside the array, which has %d", values.size(),
                     offset, length);
    }
    if (values.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(resident.Fetch(worker));
    return std::invoke(transfer, worker.multiply, resident.array(), static_cast<int64_t>(offset),
                       values);
  };
}

JobOrError AcceptStep(uint64_t array, ArrayJob::Access access, absl::StatusOr<Step> step,
                      const Resources& resources, const Done& done) {
  ASSIGN_OR_RETURN(SharedArray resident, resources.Find<ResidentArray>("array", array));
  RETURN_IF_ERROR(step.status());
  return std::make_unique<ArrayJob>(std::move(resident), access, *std::move(step), done);
}

}  // namespace

JobOrError Accept(const v1::CreateArray& request, Resources& resources, const Done& done) {
  ASSIGN_OR_RETURN(const Step grow, Growth(request.length()));
  ASSIGN_OR_RETURN(const Step write, Transfer(&Engine::Write, 0, request.values(), resources));
  const auto resident = resources.service().residency().Make<ResidentArray>();
  return std::make_unique<ArrayJob>(
      resident, ArrayJob::Access::kWrite,
      [=](Worker& worker, ResidentArray& array) {
        RETURN_IF_ERROR(grow(worker, array));
        return write(worker, array);
      },
      [=, &resources](const absl::StatusOr<v1::Reply>& made, const Times& times) {
        done(made.ok() ? WithHandle(resources.Add(resident)) : made, times);
      });
}

JobOrError Accept(const v1::GrowArray& request, Resources& resources, const Done& done) {
  return AcceptStep(request.array(), ArrayJob::Access::kWrite, Growth(request.length()), resources,
                    done);
}

JobOrError Accept(const v1::WriteArray& request, Resources& resources, const Done& done) {
  return AcceptStep(request.array(), ArrayJob::Access::kWrite,
                    Transfer(&Engine::Write, request.offset(), request.values(), resources),
                    resources, done);
}

JobOrError Accept(const v1::ReadArray& request, Resources& resources, const Done& done) {
  return AcceptStep(request.array(), ArrayJob::Access::kRead,
                    Transfer(&Engine::Read, request.offset(), request.values(), resources),
                    resources, done);
}

JobOrError Accept(const v1::Multiply& request, Resources& resources, const Done& done) {
  if (request.extra_repeats() > kMaxExtraRepeats) {
    return Invalid("extra_repeats is %d, and the limit is %d", request.extra_repeats(),
                   kMaxExtraRepeats);
  }
  MultiplyJob::Operands operands = {
      .alpha = request.alpha(),
      .repeats = {1 + static_cast<int>(request.extra_repeats()), request.regroup()}};
  ASSIGN_OR_RETURN(operands.a, resources.Find<ResidentArray>("a", request.a()));
  ASSIGN_OR_RETURN(operands.b, resources.Find<ResidentArray>("b", request.b()));
  ASSIGN_OR_RETURN(operands.c, resources.Find<ResidentArray>("c", request.c()));
  if (operands.c == operands.a || operands.c == operands.b) {
    return Invalid("c is the same array as a or b");
  }
  operands.tasks = operands.lease.View<multiply::Task>(resources, "tasks", request.tasks());
  RETURN_IF_ERROR(operands.lease.status());
  if (operands.tasks.size() > multiply::kMaxTasks) {
    return Invalid("tasks has %d elements, and the limit is %d", operands.tasks.size(),
                   multiply::kMaxTasks);
  }
  return std::make_unique<MultiplyJob>(std::move(operands), done);
}

}  // namespace rankmux::server
