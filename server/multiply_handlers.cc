#include <functional>
#include <utility>
#include <vector>

#include "kernels/multiply/engine.h"
#include "proto/wire.h"
#include "server/handlers.h"

namespace rankmux::server {
namespace {

using multiply::Array;
using multiply::Engine;

static_assert(sizeof(multiply::Task) == wire::kMultiplyTaskBytes);

constexpr uint32_t kMaxExtraRepeats = 1000;

struct ResidentArray : Held {
  std::unique_ptr<Array> array;
  Turns turns;
};

using SharedArray = std::shared_ptr<ResidentArray>;

// One step on one array, which runs alone.
class ArrayJob final : public RequestJob {
 public:
  using Step = std::function<absl::Status(Engine&, Array&)>;
  enum class Access : uint8_t { kRead, kWrite };

  ArrayJob(SharedArray resident, Access access, Step step, Done done)
      : RequestJob(std::move(done)), resident_(std::move(resident)), step_(std::move(step)) {
    access == Access::kWrite ? Writes(resident_->turns) : Reads(resident_->turns);
    kernel_seconds_ = 0;
  }

  absl::Status Run(Worker& worker, std::span<Job* const> /*batch*/) override {
    if (resident_->array == nullptr) resident_->array = worker.multiply->NewArray();
    RETURN_IF_ERROR(step_(*worker.multiply, *resident_->array));
    resident_->device_bytes = resident_->array->device_bytes();
    return absl::OkStatus();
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
    Reads(operands_.a->turns);
    Reads(operands_.b->turns);
    Writes(operands_.c->turns);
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
      batches.push_back(
          {of.tasks, of.alpha, of.a->array.get(), of.b->array.get(), of.c->array.get()});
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

JobOrError AcceptGrowth(SharedArray resident, uint64_t length, Done done) {
  if (length > multiply::kMaxLength) {
    return Invalid("length is %d, and the limit is %d", length, multiply::kMaxLength);
  }
  const auto grow = [length = static_cast<int64_t>(length)](Engine& engine, Array& array) {
    return length > array.length() ? engine.Grow(array, length) : absl::OkStatus();
  };
  return std::make_unique<ArrayJob>(std::move(resident), ArrayJob::Access::kWrite, grow,
                                    std::move(done));
}

// `transfer` is Engine::Write or Engine::Read.
template <class Request, class Transfer>
JobOrError AcceptTransfer(const Request& request, ArrayJob::Access access, Transfer transfer,
                          const Resources& resources, const Done& done) {
  ASSIGN_OR_RETURN(SharedArray resident, resources.Find<ResidentArray>("array", request.array()));
  Lease lease;
  const std::span<double> values = lease.View<double>(resources, "values", request.values());
  RETURN_IF_ERROR(lease.status());
  const auto step = [=, offset = request.offset(), lease = std::move(lease)](Engine& engine,
                                                                             Array& array) {
    const uint64_t length = array.length();
    if (offset > length || values.size() > length - offset) {
      return Invalid("%d values at offset %d lie outside the array, which has %d", values.size(),
                     offset, length);
    }
    return (engine.*transfer)(array, static_cast<int64_t>(offset), values);
  };
  return std::make_unique<ArrayJob>(std::move(resident), access, step, done);
}

}  // namespace

JobOrError Accept(const v1::CreateArray& request, Resources& resources, const Done& done) {
  const auto resident = std::make_shared<ResidentArray>();
  return AcceptGrowth(resident, request.length(),
                      [=, &resources](const absl::StatusOr<v1::Reply>& grown, const Times& times) {
                        done(grown.ok() ? WithHandle(resources.Add(resident)) : grown, times);
                      });
}

JobOrError Accept(const v1::GrowArray& request, Resources& resources, const Done& done) {
  ASSIGN_OR_RETURN(SharedArray resident, resources.Find<ResidentArray>("array", request.array()));
  return AcceptGrowth(std::move(resident), request.length(), done);
}

JobOrError Accept(const v1::WriteArray& request, Resources& resources, const Done& done) {
  return AcceptTransfer(request, ArrayJob::Access::kWrite, &Engine::Write, resources, done);
}

JobOrError Accept(const v1::ReadArray& request, Resources& resources, const Done& done) {
  return AcceptTransfer(request, ArrayJob::Access::kRead, &Engine::Read, resources, done);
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
