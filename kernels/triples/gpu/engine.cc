// The triples engine of a GPU. It keeps several boxes in flight, so that the copies of one overlap
// the kernels of the others, and the device is not idle at the end of a launch. The streams have
// the lowest priority, so other work can start whenever a thread block ends, about every 100
// microseconds.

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
#include "kernels/triples/gpu/plan.h"
#include "kernels/triples/gpu/plane.h"

namespace rankmux::triples::gpu {
namespace {

// A stream with the device memory to compute one box at a time.
class Queue {
 public:
  // `shared` has the fields that do not depend on the box. If plan.streamed, its panels point to
  // host memory.
  Queue(const Plan& plan, const Plane& shared)
      : plan_(plan), source_(shared.panels), plane_(shared) {
    plane_.w = memory_.Allocate<double>(stream_, plan.w());
    partials_ = memory_.Allocate<double>(stream_, plan.partials());
    for (const Role y : {kA, kB, kC}) {
      for (const Role z : {kA, kB, kC})
        buffers_[y][z].data = memory_.Allocate<double>(stream_, plan.PanelOf(y, z));
    }
  }

  uint64_t device_bytes() const { return memory_.bytes(); }
  absl::Status Synchronize() { return stream_.Synchronize(); }

  void Start(const Box& box) {
    busy_ = true;
    plane_.box = box;
    for (const Role y : {kA, kB, kC}) {
      for (const Role z : {kA, kB, kC}) {
        if (plan_.streamed) Fetch(y, z);
      }
    }
    plane_.partials = partials_;
    for (plane_.a = box.spans[kA].begin; plane_.a < box.spans[kA].end; ++plane_.a) {
      LaunchProducts(stream_, plane_);
      LaunchEnergies(stream_, plane_);
      plane_.partials += int64_t{plane_.places()} * plan_.partials_per_tuple * plan_.layout.sets;
    }
  }

  // Waits for the box, if there is one, and adds it to the sweep.
  absl::Status Finish(Sweep& sweep) {
    if (!std::exchange(busy_, false)) return absl::OkStatus();
    // Wait before the download, which goes to unpinned memory and would block the driver meanwhile.
    RETURN_IF_ERROR(stream_.Synchronize());
    const size_t count = plane_.partials - partials_;
    stream_.Download(results_.data(), partials_, count);
    RETURN_IF_ERROR(stream_.Synchronize());
    Energies energies;
    for (size_t i = 0; i < count; i += plan_.layout.sets) {
      energies.t += results_[i];
      if (plan_.layout.sets == 2) energies.ct += results_[i + 1];
    }
    sweep.Add(plane_.box, energies);
    return absl::OkStatus();
  }

 private:
  struct Buffer {
    double* data = nullptr;
    std::pair<Span, Span> holds;
  };

  // Uploads the current box's panel for two roles, unless the buffer holds it already.
  void Fetch(Role first, Role second) {
    const Span ys = plane_.box.spans[first],
               zs = first == second ? Span{0, 1} : plane_.box.spans[second];
    Buffer& buffer = buffers_[first][second];
    if (std::exchange(buffer.holds, {ys, zs}) == std::pair(ys, zs)) return;
    const int64_t record = first == second ? plan_.layout.single() : plan_.layout.pair();
    const int64_t run = zs.size() * record;
    plane_.panels.of[first][second] = {buffer.data, run, record, ys.begin, zs.begin};
    for (int y = ys.begin; y < ys.end; ++y) {
      stream_.Upload(buffer.data + (y - ys.begin) * run, source_.Pair(first, y, second, zs.begin),
                     run);
    }
  }

  const Plan plan_;
  const Panels source_;
  Plane plane_;
  Stream stream_{Stream::kBackground};
  Arena memory_;
  double* partials_;
  std::vector<double> results_ = std::vector<double>(plan_.partials());
  Buffer buffers_[3][3];
  bool busy_ = false;
};

class GpuCalculator final : public Calculator {
 public:
  GpuCalculator(const Plan& plan, std::vector<Holes> holes, Heartbeat& heartbeat)
      : plan_(plan), holes_(std::move(holes)), heartbeat_(heartbeat) {}

  absl::Status Reload(const std::shared_ptr<const HostTensors>& host_tensors) override {
    absl::Status status = Fill(host_tensors);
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
        queues_[turn].Start(*box);
      } else {
        ++idle;
      }
    }
    return status;
  }

 private:
  absl::Status Fill(const std::shared_ptr<const HostTensors>& host_tensors) {
    Stream stream(Stream::kBackground);
    Plane plane = {.layout = plan_.layout,
                   .panels = host_tensors->panels(),
                   .ei = memory_.Upload(stream, host_tensors->ei()),
                   .holes = memory_.Upload(stream, holes_),
                   .num_holes = static_cast<int>(holes_.size()),
                   .partials_per_tuple = plan_.partials_per_tuple};
    copy_ = memory_.Allocate<double>(stream, plan_.streamed ? 0 : host_tensors->storage().size());
    RETURN_IF_ERROR(stream.Synchronize());
    if (!plan_.streamed) plane.panels = host_tensors->PanelsIn(copy_);
    while (queues_.size() < kQueues) {
      RETURN_IF_ERROR(queues_.emplace_back(plan_, plane).Synchronize());
    }
    if (host_tensors_ != nullptr) return absl::OkStatus();
    if (plan_.streamed) host_tensors_ = host_tensors;

    // Pin and upload section by section, so that other work can use the driver and the bus in
    // between.
    for (int y = 0; y < plan_.layout.nv; ++y) {
      heartbeat_.Beat();
      const std::span<double> section = host_tensors->Section(y);
      std::shared_ptr<void> pin = PinHostMemory(std::as_writable_bytes(section));
      if (plan_.streamed) {
        pins_.push_back(std::move(pin));
      } else {
        stream.Upload(copy_ + y * section.size(), section.data(), section.size());
        RETURN_IF_ERROR(stream.Synchronize());
      }
    }
    return absl::OkStatus();
  }

  void Clear() {
    queues_.clear();
    memory_ = {};
  }

  const Plan plan_;
  const std::vector<Holes> holes_;
  Heartbeat& heartbeat_;
  std::shared_ptr<const HostTensors> host_tensors_;  // Only if they are streamed.
  std::vector<std::shared_ptr<void>> pins_;
  Arena memory_;
  double* copy_ = nullptr;
  std::deque<Queue> queues_;
};

class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(const EngineContext& context) : heartbeat_(context.heartbeat) {}

  absl::StatusOr<std::unique_ptr<Calculator>> Load(std::shared_ptr<const HostTensors> host_tensors,
                                                   uint64_t device_bytes) override {
    std::vector<Holes> holes = AllHoles(host_tensors->layout().no);
    const uint64_t available = AvailableBytes();
    // Leaves a tenth of the free memory to other work.
    const uint64_t budget = std::min(device_bytes, available / 10 * 9);
    const Plan plan = MakePlan(*host_tensors, static_cast<int>(holes.size()), budget);
    if (plan.bytes > device_bytes) {
      return absl::ResourceExhaustedError(
          absl::StrFormat("the job needs at least %d bytes of device memory, and %d are available",
                          plan.bytes, device_bytes));
    }
    if (plan.bytes > available) return NoRoomFor(plan.bytes);
    auto calculator = std::make_unique<GpuCalculator>(plan, std::move(holes), heartbeat_);
    RETURN_IF_ERROR(calculator->Reload(host_tensors));
    return calculator;
  }

 private:
  Heartbeat& heartbeat_;
};

const Engines::Add<GpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::triples::gpu
