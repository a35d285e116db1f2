// Stands in for the CUDA plug-in in tests of what depends on a node's GPUs. Each name in
// CUDA_VISIBLE_DEVICES is a device, which the reference computes for. Some names are special:
//
//   bare      has no libraries
//   busy      cannot be opened
//   gridless  lacks the kind grid
//   near1     lies next to CPU 1, and likewise for other numbers
//   old       as the first name, makes the driver too old to list any device
//   skewed    gets transforms and dense calls slightly wrong
//   weak      has little FP64
//   wrong     is untested hardware that gets integrals slightly wrong
//
// Grid calls and sparse products obey the commands of fault_file.h. Each listing of the devices
// adds a line to the file that CUDA_MOCK_SURVEYS names.

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <thread>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "kernels/backend/reference_backend.h"
#include "kernels/dense/engine.h"
#include "kernels/grid/engine.h"
#include "kernels/pw/engine.h"
#include "kernels/sparse/engine.h"
#include "kernels/xc/engine.h"
#include "tests/mocks/fault_file.h"

namespace rankmux {
namespace {

std::atomic<bool> is_lost = false;

absl::Status Obey(Heartbeat& heartbeat) {
  Fault fault = Fault::Commanded();
  while (fault.name == "hang" || fault.name == "slow") {
    if (fault.name == "slow") heartbeat.Beat();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    if (!fault.once) fault = Fault::Commanded();
  }
  if (fault.name == "fail") {
    is_lost = true;
    return absl::InternalError("the mock GPU has failed");
  }
  if (fault.name == "error") return absl::InternalError("a launch was refused by the mock GPU");
  if (fault.name == "full") return absl::ResourceExhaustedError("the mock GPU is full");
  return absl::OkStatus();
}

class FaultyGrid final : public grid::Engine {
 public:
  FaultyGrid(Worker sound, Heartbeat& heartbeat, bool is_wrong)
      : sound_(std::move(sound)), heartbeat_(heartbeat), is_wrong_(is_wrong) {}

 private:
  absl::StatusOr<std::shared_ptr<const grid::Plan>> Prepare(const grid::TaskList& list) override {
    return sound_.engine<grid::Engine>().Prepare(list);
  }
  absl::Status Run(std::span<const grid::Work<grid::CollocateCall>> batch) override {
    RETURN_IF_ERROR(Obey(heartbeat_));
    return sound_.engine<grid::Engine>().Run(batch);
  }
  absl::Status Run(std::span<const grid::Work<grid::IntegrateCall>> batch) override {
    RETURN_IF_ERROR(Obey(heartbeat_));
    RETURN_IF_ERROR(sound_.engine<grid::Engine>().Run(batch));
    if (is_wrong_) batch[0].call.hab.back() += 1e-9;
    return absl::OkStatus();
  }

  const Worker sound_;
  Heartbeat& heartbeat_;
  const bool is_wrong_;
};

class FaultySparse final : public sparse::Engine {
 public:
  FaultySparse(Worker sound, Heartbeat& heartbeat)
      : sound_(std::move(sound)), heartbeat_(heartbeat) {}

 private:
  absl::StatusOr<std::unique_ptr<sparse::Result>> Multiply(
      const sparse::Product& product) override {
    RETURN_IF_ERROR(Obey(heartbeat_));
    return sound_.engine<sparse::Engine>().Multiply(product);
  }
  absl::Status Fetch(const sparse::Result& result,
                     std::span<const sparse::Delivery> deliveries) override {
    return sound_.engine<sparse::Engine>().Fetch(result, deliveries);
  }

  const Worker sound_;
  Heartbeat& heartbeat_;
};

absl::Status NoLibrary() { return absl::UnimplementedError("mockFFT is not installed"); }

class BareTransforms final : public pw::Engine {
  absl::Status Run(const pw::Transform& /*transform*/) override { return NoLibrary(); }
};

class BareFunctionals final : public xc::Engine {
  absl::StatusOr<xc::Result> Run(const xc::Call& /*call*/) override { return NoLibrary(); }
};

class SkewedTransforms final : public pw::Engine {
 public:
  explicit SkewedTransforms(Worker sound) : sound_(std::move(sound)) {}

 private:
  absl::Status Run(const pw::Transform& transform) override {
    pw::Transform skewed = transform;
    skewed.inputs[0].scale *= 1 + 1e-7;
    return sound_.engine<pw::Engine>().Run(skewed);
  }

  const Worker sound_;
};

class FaultyDense final : public dense::Engine {
 public:
  FaultyDense(Worker sound, bool is_bare) : sound_(std::move(sound)), is_bare_(is_bare) {}

 private:
  absl::StatusOr<dense::Outcome> Run(const dense::Call& call) override {
    if (is_bare_) return absl::UnimplementedError("mockBLAS is not installed");
    auto outcome = sound_.engine<dense::Engine>().Run(call);
    if (!call.c.parts[0].empty()) call.c.parts[0][0] += 1e-6;
    return outcome;
  }
  absl::StatusOr<dense::Outcome> Gather(const dense::Matrix& matrix, bool is_complex,
                                        DeviceSpan to) override {
    return sound_.engine<dense::Engine>().Gather(matrix, is_complex, to);
  }

  const Worker sound_;
  const bool is_bare_;
};

int Fp32PerFp64Of(std::string_view id) { return id == "GPU-weak" ? 64 : 2; }
std::string CpusOf(std::string_view id) {
  return absl::ConsumePrefix(&id, "GPU-near") ? std::string(id) : "";
}

class MockBackend final : public ReferenceBackend {
 public:
  explicit MockBackend(std::string id) : id_(std::move(id)) {}

  std::string device_name() const override { return "Mock GPU"; }
  int fp32_per_fp64() const override { return Fp32PerFp64Of(id_); }
  std::string cpus() const override { return CpusOf(id_); }
  bool is_tested() const override { return id_ != "GPU-wrong"; }
  bool IsDeviceUsable() override { return !is_lost; }
  absl::StatusOr<Ceilings> MeasureCeilings() override { return Ceilings(); }

  std::vector<std::string> kinds() const override {
    std::vector<std::string> kinds = ReferenceBackend::kinds();
    if (id_ == "GPU-gridless") std::erase(kinds, grid::Engine::kKind);
    return kinds;
  }

  Worker NewWorker() override {
    Worker worker = ReferenceBackend::NewWorker();
    worker.engines[grid::Engine::kKind] = std::make_unique<FaultyGrid>(
        ReferenceBackend::NewWorker(), *worker.heartbeat, id_ == "GPU-wrong");
    worker.engines[sparse::Engine::kKind] =
        std::make_unique<FaultySparse>(ReferenceBackend::NewWorker(), *worker.heartbeat);
    if (id_ == "GPU-gridless") worker.engines.erase(grid::Engine::kKind);
    if (id_ == "GPU-skewed")
      worker.engines[pw::Engine::kKind] =
          std::make_unique<SkewedTransforms>(ReferenceBackend::NewWorker());
    if (id_ == "GPU-skewed" || id_ == "GPU-bare") {
      worker.engines[dense::Engine::kKind] =
          std::make_unique<FaultyDense>(ReferenceBackend::NewWorker(), id_ == "GPU-bare");
    }
    if (id_ == "GPU-bare") {
      worker.engines[pw::Engine::kKind] = std::make_unique<BareTransforms>();
      worker.engines[xc::Engine::kKind] = std::make_unique<BareFunctionals>();
    }
    return worker;
  }

 private:
  const std::string id_;
};

// A process that has listed several devices can open none; see Device::needs_new_process.
bool has_seen_several = false;

absl::StatusOr<std::vector<Device>> List() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  std::vector<Device> devices;
  if (const char* log = std::getenv("CUDA_MOCK_SURVEYS"))
    std::ofstream(log, std::ios::app) << "survey\n";
  for (const std::string_view name :
       absl::StrSplit(absl::NullSafeStringView(visible), ',', absl::SkipEmpty())) {
    const std::string id = "GPU-" + std::string(name);
    devices.push_back({id, "Mock GPU", uint64_t{8} << 30, "CUDA 13.0",
                       name == "busy" ? "exclusive" : "default", Fp32PerFp64Of(id), CpusOf(id)});
  }
  if (devices.empty()) return absl::UnavailableError("no device is visible");
  if (devices[0].id == "GPU-old") return absl::UnavailableError("the driver is old; update it");
  has_seen_several = devices.size() > 1;
  for (Device& device : devices) device.needs_new_process = has_seen_several;
  return devices;
}

absl::StatusOr<std::unique_ptr<Backend>> Open(const std::string& id) {
  if (id == "GPU-busy") return absl::UnavailableError("the device is busy");
  if (has_seen_several) return absl::UnavailableError("the driver has started with other devices");
  return std::make_unique<MockBackend>(id);
}

std::map<std::string, absl::StatusOr<std::string>> FindLibraries() {
  if (List()->front().id == "GPU-bare") return {{"mockFFT", NoLibrary()}};
  return {{"mockFFT", "libmockfft.so"}};
}

}  // namespace
}  // namespace rankmux

const rankmux::Plugin rankmux_plugin = {
    .list_devices = rankmux::List, .open = rankmux::Open, .find_libraries = rankmux::FindLibraries};
