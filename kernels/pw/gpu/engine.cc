// The GPU's engine for transforms.

#include "kernels/pw/engine.h"

#include "kernels/gpu/engines.h"
#include "kernels/pw/gpu/steps.h"
#include "kernels/pw/workspace.h"

namespace rankmux::pw::gpu {
namespace {

class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(const EngineContext& /*context*/) {}

  absl::Status Run(const Transform& transform) override {
    GpuSteps steps(stream_);
    return RunTransform(transform, steps);
  }

 private:
  Stream stream_;
};

const Engines::Add<GpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::pw::gpu
