// The plain definitions as a back end, for checking the others and for bug reports.

#ifndef RANKMUX_KERNELS_BACKEND_REFERENCE_BACKEND_H_
#define RANKMUX_KERNELS_BACKEND_REFERENCE_BACKEND_H_

#include <string>
#include <vector>

#include "kernels/backend/backend.h"
#include "kernels/backend/host_arrays.h"

namespace rankmux {

struct ReferenceContext {
  Heartbeat& heartbeat;
};

using ReferenceEngines = EngineRegistry<ReferenceContext>;

class ReferenceBackend : public Backend {
 public:
  std::string device_name() const override { return "one CPU thread"; }
  std::vector<std::string> kinds() const override { return ReferenceEngines::Kinds(); }

  Worker NewWorker() override {
    Worker worker = {.arrays = NewHostArrayEngine()};
    ReferenceEngines::Equip(worker, {*worker.heartbeat});
    return worker;
  }

  absl::StatusOr<Ceilings> MeasureCeilings() override {
    return absl::UnimplementedError("the reference back end has no ceilings to measure");
  }
};

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_REFERENCE_BACKEND_H_
