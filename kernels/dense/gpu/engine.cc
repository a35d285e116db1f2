// The GPU's engine for dense matrices. Each worker has a stream and handles of its own, so the
// calls of several groups overlap.

#include "kernels/dense/engine.h"

#include "kernels/backend/shortage.h"
#include "kernels/dense/gpu/moves.h"
#include "kernels/dense/routines.h"
#include "kernels/gpu/arena.h"
#include "kernels/gpu/engines.h"
#include "kernels/gpu/linear_algebra.h"

namespace rankmux::dense::gpu {
namespace {

class GpuSteps final : public Steps {
 public:
  GpuSteps(Stream& stream, LinearAlgebra& library, Heartbeat& heartbeat)
      : stream_(stream), library_(library), heartbeat_(heartbeat) {}
  ~GpuSteps() override { stream_.Synchronize().IgnoreError(); }
  GpuSteps(const GpuSteps&) = delete;
  GpuSteps& operator=(const GpuSteps&) = delete;

 private:
  void* Allocate(size_t bytes) override {
    void* data = memory_.Allocate<std::byte>(stream_, bytes);
    if (data == nullptr) lacking_bytes_ += bytes;
    return data;
  }
  void Upload(std::span<const Copy> copies) override {
    Copies list;
    for (const auto& [to, from] : copies) list.Add(to, from.data(), from.size());
    stream_.Upload(list);
  }
  void Download(std::span<const Copy> copies) override {
    Copies list;
    for (const auto& [from, to] : copies) list.Add(to.data(), from, to.size());
    stream_.Download(list);
  }
  void Move(const Gathering& gathering, int32_t* flag) override {
    LaunchMove(stream_, gathering, flag);
  }
  void Move(const Scattering& scattering, int32_t* flag) override {
    LaunchMove(stream_, scattering, flag);
  }
  void WithLibrary(const std::function<absl::Status(LinearAlgebra&)>& work) override {
    if (stream_.ok()) stream_.Fail(work(library_));
    heartbeat_.Beat();
  }

  // A Shortage tells all that the call still lacked, not only the first allocation that failed.
  absl::Status Wait() override {
    const absl::Status status = stream_.Synchronize();
    return Shortage::Of(status) ? NoRoomFor(lacking_bytes_) : status;
  }

  Stream& stream_;
  LinearAlgebra& library_;
  Heartbeat& heartbeat_;
  Arena memory_;
  uint64_t lacking_bytes_ = 0;
};

class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(const EngineContext& context) : heartbeat_(context.heartbeat) {}

  absl::StatusOr<Outcome> Run(const Call& call) override {
    auto whole = RunWithin(call, UINT64_MAX);
    if (call.routine != Routine::kMultiply || !Shortage::Of(whole.status())) return whole;

    // Tiles are slow, so the daemon shall first evict what else takes much of the device.
    const uint64_t room = AvailableBytes(), half = (room + AllocatedBytes()) / 2;
    if (room < half) return NoRoomFor(half);
    return RunWithin(call, room / 4 * 3);  // The library needs some too.
  }

  absl::StatusOr<Outcome> Gather(const Matrix& matrix, bool is_complex, DeviceSpan to) override {
    GpuSteps steps(stream_, *library_, heartbeat_);
    return GatherWhole(matrix, is_complex, to, steps);
  }

  uint64_t CacheBytes() const override { return (AvailableBytes() + AllocatedBytes()) / 8; }

 private:
  absl::StatusOr<Outcome> RunWithin(const Call& call, uint64_t room) {
    GpuSteps steps(stream_, *library_, heartbeat_);
    return RunRoutine(call, steps, room);
  }

  Heartbeat& heartbeat_;
  Stream stream_;
  const std::unique_ptr<LinearAlgebra> library_ = NewLinearAlgebra(stream_);
};

const Engines::Add<GpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::dense::gpu
