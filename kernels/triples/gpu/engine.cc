// The triples engine of a GPU. It keeps several boxes in flight, so that the copies of one
// overlap the products of the others, and the device is not idle at the end of a launch.

#include "kernels/triples/engine.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "kernels/gpu/arena.h"
#include "kernels/gpu/engines.h"
#include "kernels/triples/gpu/device_box.h"
#include "kernels/triples/gpu/plan.h"
#include "kernels/triples/gpu/queue.h"
#include "kernels/triples/numbering.h"

namespace rankmux::triples::gpu {
namespace {

class GpuCalculator final : public Calculator {
 public:
  GpuCalculator(const Plan& plan, Heartbeat& heartbeat) : plan_(plan), heartbeat_(heartbeat) {}

  absl::Status Reload(const std::shared_ptr<const HostTensors>& host_tensors) override {
    absl::Status status = Allocate(*host_tensors);
    // Streamed tensors stay pinned through an Unload, and need no second Fill.
    if (status.ok() && host_tensors_ == nullptr) status = Fill(host_tensors);
    if (!status.ok()) Clear();
    return status;
  }

  absl::Status Unload(HostTensors& host_tensors) override {
    Stream stream(Stream::kBackground);
    if (!plan_.streamed)
      stream.Download(host_tensors.storage().data(), copy_, host_tensors.storage().size());
    RETURN_IF_ERROR(stream.Synchronize());
    Clear();
    return absl::OkStatus();
  }

  BoxShape box_shape() const override { return plan_.shape; }
  bool streamed() const override { return plan_.streamed; }
  bool has_copy() const override { return !plan_.streamed; }
  uint64_t device_bytes() const override {
    return memory_.bytes() + (queues_.empty() ? 0 : kQueues * queues_[0].device_bytes());
  }

  absl::Status Advance(Sweep& sweep) override {
    absl::Status status;
    for (int turn = 0, idle = 0; idle < kQueues; turn = (turn + 1) % kQueues) {
      status.Update(queues_[turn].Finish(sweep));
      const std::optional<Box> box = status.ok() && idle == 0 ? sweep.Next() : std::nullopt;
      if (box) {
        DeviceBox work = OfCase(box->spin_case);
        work.box = *box;
        queues_[turn].Start(work);
      } else {
        ++idle;
      }
    }
    return status;
  }

 private:
  DeviceBox& OfCase(const SpinCase& spin_case) {
    return of_cases_[spin_case.spin_of_a][spin_case.spin_of_bc];
  }

  absl::Status Allocate(const HostTensors& host_tensors) {
    Stream stream(Stream::kBackground);
    const std::span<double> storage = host_tensors.storage();
    const double* ei = memory_.Upload(stream, host_tensors.ei());
    copy_ = memory_.Allocate<double>(stream, plan_.streamed ? 0 : storage.size());
    RETURN_IF_ERROR(stream.Synchronize());
    for (const SpinCase& spin_case : SpinCasesOf(plan_.layout)) {
      const std::vector<Holes> holes = AllHoles(plan_.layout, spin_case);
      OfCase(spin_case) = {
          .layout = plan_.layout,
          .panels = host_tensors.PanelsIn(plan_.streamed ? storage.data() : copy_, spin_case),
          .ei = ei,
          .holes = memory_.Upload(stream, holes),
          .num_holes = static_cast<int>(holes.size())};
      RETURN_IF_ERROR(stream.Synchronize());
    }
    while (queues_.size() < kQueues) RETURN_IF_ERROR(queues_.emplace_back(plan_).Synchronize());
    return absl::OkStatus();
  }

  // Pins and uploads section by section, so that other work can use the driver and the bus in
  // between.
  absl::Status Fill(const std::shared_ptr<const HostTensors>& host_tensors) {
    if (plan_.streamed) host_tensors_ = host_tensors;
    Stream stream(Stream::kBackground);
    double* to = copy_;
    for (const int spin : {0, 1}) {
      for (int y = 0; y < plan_.layout.nv[spin]; ++y) {
        heartbeat_.Beat();
        const std::span<double> section = host_tensors->Section(spin, y);
        std::shared_ptr<void> pin = PinHostMemory(std::as_writable_bytes(section));
        if (plan_.streamed) {
          pins_.push_back(std::move(pin));
        } else {
          stream.Upload(to, section.data(), section.size());
          RETURN_IF_ERROR(stream.Synchronize());
          to += section.size();
        }
      }
    }
    return absl::OkStatus();
  }

  void Clear() {
    queues_.clear();
    memory_ = {};
  }

  const Plan plan_;
  Heartbeat& heartbeat_;
  std::shared_ptr<const HostTensors> host_tensors_;  // Only if they are streamed.
  std::vector<std::shared_ptr<void>> pins_;
  Arena memory_;
  double* copy_ = nullptr;
  DeviceBox of_cases_[2][2] = {};  // What all boxes of a spin case share.
  std::deque<Queue> queues_;
};

class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(const EngineContext& context) : heartbeat_(context.heartbeat) {}

  absl::StatusOr<std::unique_ptr<Calculator>> Load(std::shared_ptr<const HostTensors> host_tensors,
                                                   uint64_t device_bytes) override {
    const Layout& layout = host_tensors->layout();
    if (!HasAllKernels() && (layout.is_open || layout.is_fitted()))
      return absl::UnimplementedError("this back end has no (T) for open shells or from factors");
    const uint64_t available = AvailableBytes();
    // Leaves a tenth of the free memory to other work.
    const uint64_t budget = std::min(device_bytes, available / 10 * 9);
    const Plan plan = MakePlan(layout, host_tensors->storage().size_bytes(), budget);
    if (plan.bytes > device_bytes) {
      return absl::ResourceExhaustedError(
          absl::StrFormat("the job needs at least %d bytes of device memory, and %d are available",
                          plan.bytes, device_bytes));
    }
    if (plan.bytes > available) return NoRoomFor(plan.bytes);
    auto calculator = std::make_unique<GpuCalculator>(plan, heartbeat_);
    RETURN_IF_ERROR(calculator->Reload(host_tensors));
    return calculator;
  }

 private:
  Heartbeat& heartbeat_;
};

const Engines::Add<GpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::triples::gpu
