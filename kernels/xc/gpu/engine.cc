// The GPU's engine for functionals.

#include "kernels/xc/engine.h"

#include "kernels/gpu/engines.h"
#include "kernels/pw/gpu/steps.h"
#include "kernels/xc/chain.h"
#include "kernels/xc/gpu/evaluation.h"

namespace rankmux::xc::gpu {
namespace {

class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(const EngineContext& /*context*/) {}

  absl::StatusOr<Result> Run(const Call& call) override {
    pw::gpu::GpuSteps steps(stream_);
    return RunChain(call, steps, [&](const Grids& grids) { LaunchEvaluation(stream_, grids); });
  }

 private:
  Stream stream_;
};

const Engines::Add<GpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::xc::gpu
