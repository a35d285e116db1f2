// The back end of any GPU runtime.

#include "kernels/backend/ceilings/gpu.h"

#include <utility>

#include "base/status.h"
#include "kernels/backend/backend.h"
#include "kernels/backend/vendor_library.h"
#include "kernels/gpu/arrays.h"
#include "kernels/gpu/engines.h"
#include "kernels/gpu/runtime.h"

namespace rankmux {
namespace {

class GpuBackend final : public Backend {
 public:
  explicit GpuBackend(gpu::DeviceInfo device) : device_(std::move(device)) {}

  std::string device_name() const override { return device_.name; }
  int fp32_per_fp64() const override { return device_.fp32_per_fp64; }
  std::string cpus() const override { return device_.cpus; }
  bool is_tested() const override { return device_.tested; }
  std::vector<std::string> kinds() const override { return gpu::Engines::Kinds(); }

  // One each to upload, compute and download, and one that is being handed its next batch.
  int concurrency() const override { return 4; }

  Worker NewWorker() override {
    auto heartbeat = std::make_unique<gpu::DeviceHeartbeat>();
    const gpu::EngineContext context = {device_, *heartbeat};
    Worker worker = {std::move(heartbeat), gpu::NewArrayEngine()};
    gpu::Engines::Equip(worker, context);
    return worker;
  }

  // An error that has cost the context, such as an illegal access, fails every later command too.
  bool IsDeviceUsable() override {
    gpu::Stream stream;
    const gpu::Memory probe(stream, 1);
    stream.Zero(static_cast<std::byte*>(probe.data()), probe.bytes());
    return !absl::IsInternal(stream.Synchronize());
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

std::map<std::string, absl::StatusOr<std::string>> FindLibraries() {
  std::map<std::string, absl::StatusOr<std::string>> paths;
  for (const auto& [name, describe] : VendorLibraryRegistration::All()) {
    const absl::StatusOr<VendorLibrary> library = VendorLibrary::Load(describe());
    paths[name] = library.ok() ? absl::StatusOr<std::string>(library->path()) : library.status();
  }
  return paths;
}

}  // namespace
}  // namespace rankmux

const rankmux::Plugin rankmux_plugin = {.list_devices = rankmux::gpu::ListDevices,
                                        .open = rankmux::Open,
                                        .find_libraries = rankmux::FindLibraries};
