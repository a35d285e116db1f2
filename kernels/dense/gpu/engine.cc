// The GPU's engine for dense matrices. Each worker has a stream and handles of its own, so the
// calls of several groups overlap.

#include "kernels/dense/engine.h"

#include <utility>

#include "base/status.h"
#include "kernels/backend/shortage.h"
#include "kernels/dense/gpu/moves.h"
#include "kernels/dense/panels.h"
#include "kernels/dense/routines.h"
#include "kernels/gpu/engines.h"
#include "kernels/gpu/linear_algebra.h"
#include "kernels/gpu/stream_steps.h"

namespace rankmux::dense::gpu {
namespace {

class GpuSteps : public StreamSteps<Steps> {
 public:
  GpuSteps(Stream& stream, LinearAlgebra& library, Heartbeat& heartbeat)
      : StreamSteps(stream), library_(library), heartbeat_(heartbeat) {}

 private:
  void Move(const Gathering& gathering, int32_t* flag) override {
    LaunchMove(stream(), gathering, flag);
  }
  void Move(const Scattering& scattering, int32_t* flag) override {
    LaunchMove(stream(), scattering, flag);
  }
  void WithLibrary(const std::function<absl::Status(LinearAlgebra&)>& work) override {
    if (stream().ok()) stream().Fail(work(library_));
    heartbeat_.Beat();
  }

  LinearAlgebra& library_;
  Heartbeat& heartbeat_;
};

// For RunInPanels: each direction of the bus has a stream of its own.
class OverlappingSteps final : public GpuSteps {
 public:
  OverlappingSteps(Stream& stream, Stream& in, Stream& out, LinearAlgebra& library,
                   Heartbeat& heartbeat)
      : GpuSteps(stream, library, heartbeat), in_(in), out_(out) {}

  // After an exception, copies may still use the call's memory.
  ~OverlappingSteps() override {
    in_.Synchronize().IgnoreError();
    out_.Synchronize().IgnoreError();
  }

 private:
  void Upload(std::span<const Copy> copies) override {
    if (!std::exchange(has_memory_, true)) in_.Follow(stream());
    in_.Upload(ToDevice(copies));
    stream().Follow(in_);
  }
  void Download(std::span<const Copy> copies) override {
    out_.Follow(stream());
    out_.Download(ToHost(copies));
  }
  absl::Status Wait() override {
    stream().Fail(in_.Synchronize());
    stream().Fail(out_.Synchronize());
    return GpuSteps::Wait();
  }

  Stream &in_, &out_;
  bool has_memory_ = false;  // Whether `in_` has waited for the allocations.
};

class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(const EngineContext& context) : heartbeat_(context.heartbeat) {}

  absl::StatusOr<Outcome> Run(const Call& call) override {
    if (SuitsPanels(call)) {
      OverlappingSteps steps(stream_, in_, out_, *library_, heartbeat_);
      auto outcome = RunInPanels(call, steps);
      if (!Shortage::Of(outcome.status())) return outcome;
    }
    auto whole = RunWithin(call, UINT64_MAX);
    if (call.routine != Routine::kMultiply || !Shortage::Of(whole.status())) return whole;
    ASSIGN_OR_RETURN(const uint64_t room, RoomForPieces());
    return RunWithin(call, room / 4 * 3);  // The rest is left to the library.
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
  Stream stream_, in_, out_;
  const std::unique_ptr<LinearAlgebra> library_ = NewLinearAlgebra(stream_);
};

const Engines::Add<GpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::dense::gpu
