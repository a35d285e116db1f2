// The CPU's engine for transforms.

#include "kernels/pw/engine.h"

#include "kernels/pw/cpu/steps.h"
#include "kernels/pw/workspace.h"

namespace rankmux::pw {
namespace {

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(const CpuContext& context) : context_(context) {}

  absl::Status Run(const Transform& transform) override {
    CpuSteps steps(context_);
    return RunTransform(transform, steps);
  }

 private:
  const CpuContext context_;
};

const CpuEngines::Add<CpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::pw
