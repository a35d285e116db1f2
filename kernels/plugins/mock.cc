// Stands in for the CUDA plug-in in tests of what depends on a node's GPUs. Each name in
// CUDA_VISIBLE_DEVICES is a device, which the reference computes for. One named "busy" cannot be
// opened, and one named "weak" has little FP64. One named "wrong" is untested hardware that
// miscounts integrals. Grid calls obey the commands of fault_file.h.

#include <chrono>
#include <cstdlib>
#include <thread>
#include <utility>

#include "absl/strings/str_split.h"
#include "kernels/backend.h"
#include "kernels/grid/reference.h"
#include "kernels/multiply/reference.h"
#include "kernels/plugins/fault_file.h"
#include "kernels/status.h"
#include "kernels/triples/reference.h"

namespace rankmux {
namespace {

absl::Status Obey() {
  Fault fault = Fault::Commanded();
  while (fault.name == "hang") {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    if (!fault.once) fault = Fault::Commanded();
  }
  if (fault.name == "fail") return absl::InternalError("the mock GPU has failed");
  if (fault.name == "full") return absl::ResourceExhaustedError("the mock GPU is full");
  return absl::OkStatus();
}

class FaultyEngine final : public grid::Engine {
 public:
  explicit FaultyEngine(bool is_wrong) : is_wrong_(is_wrong) {}

 private:
  absl::StatusOr<std::shared_ptr<const grid::Plan>> Prepare(const grid::TaskList& list) override {
    return sound_->Prepare(list);
  }
  absl::Status Run(std::span<const grid::Work<grid::CollocateCall>> batch) override {
    RETURN_IF_ERROR(Obey());
    return sound_->Run(batch);
  }
  absl::Status Run(std::span<const grid::Work<grid::IntegrateCall>> batch) override {
    RETURN_IF_ERROR(Obey());
    RETURN_IF_ERROR(sound_->Run(batch));
    if (is_wrong_) batch[0].call.hab.back() += 1e-9;
    return absl::OkStatus();
  }

  const bool is_wrong_;
  const std::unique_ptr<grid::Engine> sound_ = grid::NewReferenceEngine();
};

class MockBackend final : public Backend {
 public:
  explicit MockBackend(bool is_wrong) : is_wrong_(is_wrong) {}

  std::string device_name() const override { return "Mock GPU"; }
  bool is_tested() const override { return !is_wrong_; }
  Worker NewWorker() override {
    return {std::make_unique<FaultyEngine>(is_wrong_), multiply::NewReferenceEngine(),
            triples::NewReferenceEngine()};
  }
  absl::StatusOr<Ceilings> MeasureCeilings() override { return Ceilings(); }

 private:
  const bool is_wrong_;
};

absl::StatusOr<std::vector<Device>> List() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  std::vector<Device> devices;
  for (const std::string_view name :
       absl::StrSplit(absl::NullSafeStringView(visible), ',', absl::SkipEmpty())) {
    devices.push_back({"GPU-" + std::string(name), "Mock GPU", uint64_t{8} << 30, "CUDA 13.0",
                       name == "busy" ? "exclusive" : "default", name == "weak" ? 64 : 2});
  }
  if (devices.empty()) return absl::UnavailableError("no device is visible");
  return devices;
}

absl::StatusOr<std::unique_ptr<Backend>> Open(const std::string& id) {
  if (id == "GPU-busy") return absl::UnavailableError("the device is busy");
  return std::make_unique<MockBackend>(id == "GPU-wrong");
}

}  // namespace
}  // namespace rankmux

const rankmux::Plugin rankmux_plugin = {.list_devices = rankmux::List, .open = rankmux::Open};
