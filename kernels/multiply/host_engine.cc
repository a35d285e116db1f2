#include "kernels/multiply/host_engine.h"

#include <utility>

#include "kernels/multiply/validation.h"

namespace rankmux::multiply {

absl::StatusOr<std::vector<absl::Status>> HostEngine::Run(std::span<const Batch> batches,
                                                          Repeats repeats) {
  std::vector<absl::Status> verdicts;
  std::vector<SortedBatch> accepted;
  for (const Batch& batch : batches) {
    const std::vector<Task> copy(batch.tasks.begin(), batch.tasks.end());
    absl::StatusOr<std::vector<Task>> sorted = CheckAndSort(copy, batch.lengths());
    for (int repeat = 1; repeats.regroup && repeat < repeats.count; ++repeat) {
      sorted = CheckAndSort(copy, batch.lengths());
    }
    verdicts.push_back(sorted.status());
    if (!sorted.ok()) continue;
    accepted.push_back({*std::move(sorted), batch.alpha, batch.a.data, batch.b.data, batch.c.data});
  }
  Multiply(accepted, repeats.count);
  return verdicts;
}

}  // namespace rankmux::multiply
