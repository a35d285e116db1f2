// The plain definitions as a back end, for checking the others and for bug reports.

#include "kernels/grid/reference.h"

#include "kernels/backend.h"

namespace rankmux {
namespace {

class ReferenceBackend final : public Backend {
 public:
  std::string device_name() const override { return "one CPU thread"; }
  std::string device_id() const override { return "reference"; }
  Worker NewWorker() override { return {grid::NewReferenceEngine()}; }
  absl::StatusOr<Ceilings> MeasureCeilings() override {
    return absl::UnimplementedError("the reference back end has no ceilings to measure");
  }
};

absl::StatusOr<std::unique_ptr<Backend>> Open() { return std::make_unique<ReferenceBackend>(); }

}  // namespace
}  // namespace rankmux

const rankmux::Plugin rankmux_plugin = {.open = rankmux::Open};
