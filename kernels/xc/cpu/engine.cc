// The CPU's engine for functionals. A thread owns a chunk of points.

#include "kernels/xc/engine.h"

#include <algorithm>

#include "kernels/pw/cpu/steps.h"
#include "kernels/xc/chain.h"
#include "kernels/xc/point.h"

namespace rankmux::xc {
namespace {

void EvaluateChunk(const Grids& grids, int chunk) {
  const auto evaluate = grids.num_spins == 1 ? EvaluateAt<1> : EvaluateAt<2>;
  const int32_t end = std::min(grids.num_points, (chunk + 1) * kChunkPoints);
  Totals totals = {};
  for (int32_t point = chunk * kChunkPoints; point < end; ++point) evaluate(point, grids, totals);
  grids.chunks[chunk] = totals;
}

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(const CpuContext& context) : context_(context) {}

  absl::StatusOr<Result> Run(const Call& call) override {
    pw::CpuSteps steps(context_);
    return RunChain(call, steps, [&](const Grids& grids) {
      steps.ForEach(grids.num_chunks(), [&](int chunk) { EvaluateChunk(grids, chunk); });
    });
  }

 private:
  const CpuContext context_;
};

const CpuEngines::Add<CpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::xc
