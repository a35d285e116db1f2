// The back end of any GPU runtime.

#include "kernels/ceilings/gpu.h"

#include <utility>

#include "kernels/backend.h"
#include "kernels/gpu/runtime.h"
#include "kernels/grid/gpu/engine.h"
#include "kernels/multiply/gpu/engine.h"
#include "kernels/status.h"
#include "kernels/triples/gpu/engine.h"

namespace rankmux {
namespace {

class GpuBackend final : public Backend {
 public:
  explicit GpuBackend(gpu::DeviceInfo device) : device_(std::move(device)) {}

  std::string device_name() const override { return device_.name; }
  bool is_tested() const override { return device_.tested; }
  // One each to upload, compute and download, and one that is being handed its next batch.
  int concurrency() const override { return 4; }
  Worker NewWorker() override {
    return {grid::gpu::NewEngine(), multiply::gpu::NewEngine(device_), triples::gpu::NewEngine()};
  }

  std::shared_ptr<void> Pin(std::span<std::byte> memory) override {
    return gpu::PinHostMemory(memory);
  }
  uint64_t device_bytes() const override { return gpu::AllocatedBytes(); }
  void LimitDeviceBytes(uint64_t bytes) override { gpu::LimitAllocatedBytes(bytes); }
  absl::StatusOr<Ceilings> MeasureCeilings() override { return MeasureGpuCeilings(device_); }

 private:
  const gpu::DeviceInfo device_;
};

absl::StatusOr<std::unique_ptr<Backend>> Open(const std::string& id) {
  ASSIGN_OR_RETURN(gpu::DeviceInfo device, gpu::OpenDevice(id));
  return std::make_unique<GpuBackend>(std::move(device));
}

}  // namespace
}  // namespace rankmux

const rankmux::Plugin rankmux_plugin = {.list_devices = rankmux::gpu::ListDevices,
                                        .open = rankmux::Open};
