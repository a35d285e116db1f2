// Cuts the C blocks of some batches into patches, each of which one thread computes.

#include "kernels/multiply/engine.h"

#include <algorithm>

#include "kernels/backend/cpu_engines.h"
#include "kernels/multiply/cpu/patch.h"
#include "kernels/multiply/host_engine.h"

namespace rankmux::multiply::cpu {
namespace {

class CpuEngine final : public HostEngine {
 public:
  explicit CpuEngine(const CpuContext& context)
      : pool_(context.pool), heartbeat_(context.heartbeat) {}

 private:
  void Multiply(std::span<const SortedBatch> batches, int repeats) override {
    std::vector<Patch> patches;
    for (const auto& [tasks, alpha, a, b, c] : batches) {
      for (auto first = tasks.begin(), last = first; first != tasks.end(); first = last) {
        last =
            std::find_if(first, tasks.end(), [&](const Task& task) { return task.c != first->c; });
        for (int column = 0; column < first->n; column += Patch::kSize) {
          for (int row = 0; row < first->m; row += Patch::kSize) {
            patches.push_back({{first, last}, alpha, a, b, c, row, column});
          }
        }
      }
    }
    for (int repeat = 0; repeat < repeats; ++repeat) {
      pool_.Run(0, patches.size(), [&](uint64_t i, size_t) {
        Accumulate(patches[i]);
        heartbeat_.Beat();
      });
    }
  }

  hwy::ThreadPool& pool_;
  Heartbeat& heartbeat_;
};

const CpuEngines::Add<CpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::multiply::cpu
