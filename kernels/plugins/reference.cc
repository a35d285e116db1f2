// The plain definitions as a back end, for checking the others and for bug reports.

#include "kernels/grid/reference.h"

#include "kernels/backend.h"
#include "kernels/multiply/reference.h"
#include "kernels/triples/reference.h"

namespace rankmux {
namespace {

constexpr char kName[] = "one CPU thread";

class ReferenceBackend final : public Backend {
 public:
  std::string device_name() const override { return kName; }
  Worker NewWorker() override {
    return {grid::NewReferenceEngine(), multiply::NewReferenceEngine(),
            triples::NewReferenceEngine()};
  }
  absl::StatusOr<Ceilings> MeasureCeilings() override {
    return absl::UnimplementedError("the reference back end has no ceilings to measure");
  }
};

absl::StatusOr<std::vector<Device>> List() { return std::vector<Device>{{"reference", kName}}; }

absl::StatusOr<std::unique_ptr<Backend>> Open(const std::string& /*id*/) {
  return std::make_unique<ReferenceBackend>();
}

}  // namespace
}  // namespace rankmux

const rankmux::Plugin rankmux_plugin = {.list_devices = rankmux::List, .open = rankmux::Open};
