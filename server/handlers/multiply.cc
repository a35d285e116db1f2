// The request for a batch of block products. Its tasks are copied and validated by the engine.

#include <utility>
#include <vector>

#include "kernels/multiply/engine.h"
#include "proto/wire.h"
#include "server/session/handler.h"

namespace rankmux::server {
namespace {

using multiply::Engine;

static_assert(sizeof(multiply::Task) == wire::kMultiplyTaskBytes);

constexpr uint32_t kMaxExtraRepeats = 1000;

class MultiplyJob final : public RequestJob {
 public:
  struct Arguments {
    const Operand &a, &b, &c;
    std::span<const multiply::Task> tasks;
    double alpha;
    multiply::Repeats repeats;
  };

  MultiplyJob(Operands operands, const Arguments& arguments)
      : RequestJob(std::move(operands)), arguments_(arguments) {}

  bool CanBatchWith(const Job& other) const override {
    const auto* job = dynamic_cast<const MultiplyJob*>(&other);
    return job != nullptr && job->arguments_.repeats == arguments_.repeats;
  }

 private:
  double batch_fraction() const override { return 1.0 / Engine::kMaxBatches; }

  absl::Status Compute(Worker& worker, std::span<Job* const> jobs) override {
    std::vector<multiply::Batch> batches;
    for (const Job* job : jobs) {
      const Arguments& of = static_cast<const MultiplyJob*>(job)->arguments_;
      batches.push_back({of.tasks, of.alpha, of.a.on_device(), of.b.on_device(), of.c.on_device()});
    }
    auto& engine = worker.engine<Engine>();
    ASSIGN_OR_RETURN(const auto verdicts, engine.Run(batches, arguments_.repeats));
    for (size_t i = 0; i < jobs.size(); ++i)
      static_cast<MultiplyJob*>(jobs[i])->own_status_ = verdicts[i];
    kernel_seconds_ = engine.kernel_seconds();
    return absl::OkStatus();
  }

  const Arguments arguments_;
};

ReplyOrJob Multiply(const v1::Multiply& request, const RequestContext& context) {
  if (request.extra_repeats() > kMaxExtraRepeats) {
    return Invalid("extra_repeats is %d, and the limit is %d", request.extra_repeats(),
                   kMaxExtraRepeats);
  }
  if ((request.a() != 0 && request.has_a_values()) ||
      (request.b() != 0 && request.has_b_values()) ||
      (request.c() != 0 && request.has_c_values())) {
    return Invalid("a, b or c is given both as an array and as a region");
  }
  Operands operands(context.handles, context.group);
  const MultiplyJob::Arguments arguments = {
      .a = request.has_a_values() ? operands.OnDevice("a_values", request.a_values(), Access::kRead)
                                  : operands.OnDevice("a", request.a(), Access::kRead),
      .b = request.has_b_values() ? operands.OnDevice("b_values", request.b_values(), Access::kRead)
                                  : operands.OnDevice("b", request.b(), Access::kRead),
      .c = request.has_c_values()
               ? operands.OnDevice("c_values", request.c_values(), Access::kUpdate)
               : operands.OnDevice("c", request.c(), Access::kUpdate),
      .tasks = operands.InSegment<multiply::Task>("tasks", request.tasks()),
      .alpha = request.alpha(),
      .repeats = {1 + static_cast<int>(request.extra_repeats()), request.regroup()}};
  RETURN_IF_ERROR(operands.status());
  if (arguments.c.Overlaps(arguments.a) || arguments.c.Overlaps(arguments.b)) {
    return Invalid("c is the same array as a or b, and overlaps it");
  }
  if (arguments.tasks.size() > multiply::kMaxTasks) {
    return Invalid("tasks has %d elements, and the limit is %d", arguments.tasks.size(),
                   multiply::kMaxTasks);
  }
  return std::make_unique<MultiplyJob>(std::move(operands), arguments);
}

const Handlers kHandlers(Engine::kKind, Multiply);

}  // namespace
}  // namespace rankmux::server
