// Queues the copies and launches of a batch. A large call is split over streams, so that the bus
// works while the device does:
//
//   collocate   The tasks of the core (see Part) are swept while the rest of pab is uploaded. The
//               rest is swept by level, the coarser ones while the finest grid is downloaded.
//   integrate   The coarse grids are swept while the finest is uploaded. The tasks of the core come
//               last, and are swept while the rest of hab is downloaded.

#include "kernels/grid/engine.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>
#include <vector>

#include "base/status.h"
#include "kernels/gpu/engines.h"
#include "kernels/gpu/packed_arrays.h"
#include "kernels/grid/gpu/batch.h"
#include "kernels/grid/gpu/plan.h"
#include "kernels/grid/gpu/transfers.h"

namespace rankmux::grid::gpu {
namespace {

using rankmux::gpu::PackedArrays;
using rankmux::gpu::TimingEvent;

class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(const rankmux::gpu::EngineContext& context)
      : heartbeat_(context.heartbeat.counter()) {}

  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const TaskList& list) override {
    return MakePlan(list, main_);
  }

  absl::Status Run(std::span<const Work<CollocateCall>> works) override {
    Batch batch;
    PackedArrays packed;
    for (const auto& work : works) {
      DeviceCall& device_call = AddCall(work, {OperatorOf(work.call.func).value()}, batch, packed);
      packed.Request(device_call.pab, work.list.matrix_length());
      packed.Request(device_call.copies,
                     int64_t{kTilePoints} * batch.lists.back()->band_visit_runs.total());
    }
    packed.Allocate(main_);

    const auto sweep = [&](Stream& stream, Part part, Range levels) {
      for (const Band band : BandsOf(part)) LaunchCollocate(stream, batch, band, levels);
    };
    const bool cut = batch.IsCut();
    Stream& core = sides_.front();
    main_.Upload(PabOf(works, batch, cut ? kCore : kRest));
    begun_.Set(main_);
    if (cut) {
      core.Follow(main_);
      LaunchToPolynomials(core, batch, kCore);
      sweep(core, kCore, kAllLevels);
      main_.Upload(PabOf(works, batch, kRest));
    }
    LaunchToPolynomials(main_, batch, kRest);
    const std::vector<Stage> stages = Fork(works, std::span(sides_).last<kStages>());
    for (const auto& [stream, levels] : stages) {
      sweep(*stream, kRest, levels);
      if (cut) stream->Follow(core);
      LaunchAddCopies(*stream, batch, levels);
      ended_[levels.first].Set(*stream);
      stream->Download(GridsOf(works, batch, levels));
    }
    if (cut) main_.Join(core);
    Join(stages);
    return Finish(stages.size());
  }

  absl::Status Run(std::span<const Work<IntegrateCall>> works) override {
    Batch batch;
    PackedArrays packed;
    for (const auto& work : works) {
      const auto gradient_degree = static_cast<int8_t>(work.call.gradient_degree());
      DeviceCall& device_call =
          AddCall(work, {OperatorOf(work.call.func()).value(), gradient_degree}, batch, packed);
      const IntegrateLayout layout(*batch.lists.back());
      packed.Request(device_call.results,
                     gradient_degree > 0 ? layout.size : layout.task_gradients);
      packed.Request(device_call.pab, gradient_degree > 0 ? work.list.matrix_length() : 0);
      packed.Request(device_call.copies, batch.lists.back()->brick_points);
    }
    packed.Allocate(main_);

    const auto sweep = [&](Stream& stream, Part part, Range levels) {
      for (const Band band : BandsOf(part)) {
        (band.spheres ? LaunchIntegrateSpheres : LaunchIntegrateStencils)(stream, batch, band,
                                                                          levels);
      }
    };
    const bool cut = batch.IsCut();
    Stream& core = sides_.back();
    const std::vector<Stage> stages = Fork(works, std::span(sides_).first<kStages>());
    for (const auto& [stream, levels] : std::views::reverse(stages)) {
      stream->Upload(GridsOf(works, batch, levels));
      if (stream == stages.back().stream) begun_.Set(*stream);
      LaunchLayBricks(*stream, batch, levels);
      if (cut) core.Follow(*stream);
      sweep(*stream, kRest, levels);
    }
    main_.Upload(PabOf(works, batch));
    for (size_t i = 0; i < works.size(); ++i) {
      double* hab = batch.calls[i].results + IntegrateLayout(*batch.lists[i]).hab;
      if (works[i].list.has_gaps()) main_.Zero(hab, works[i].list.matrix_length());
    }
    if (cut) {
      sweep(core, kCore, kAllLevels);
      core.Follow(main_);
      LaunchFromMoments(core, batch, kCore);
    }
    Join(stages);
    LaunchFromMoments(main_, batch, kRest);
    if (cut) {
      main_.Download(ResultsOf(works, batch, kRest, /*is_last=*/false));
      main_.Join(core);
    }
    LaunchSumGradients(main_, batch);
    ended_[0].Set(main_);
    main_.Download(ResultsOf(works, batch, cut ? kCore : kRest, /*is_last=*/true));
    return Finish(1);
  }

  std::optional<double> kernel_seconds() const override { return kernel_seconds_; }

 private:
  static constexpr int kStages = 3;
  static constexpr Range kAllLevels = {0, kMaxLevels - 1};

  struct Stage {
    Stream* stream;
    Range levels;
  };

  // Requests the arrays that collocate and integrate have in common.
  template <class Call>
  DeviceCall& AddCall(const Work<Call>& work, const Quantity& quantity, Batch& batch,
                      PackedArrays& packed) const {
    const auto& plan = static_cast<const GpuPlan&>(work.plan);
    DeviceCall& device_call = batch.calls.at(batch.lists.size());
    batch.lists.push_back(&plan.list);
    device_call.list = plan.on_device;
    device_call.heartbeat = heartbeat_;
    device_call.quantity = quantity;
    device_call.extra_degree = static_cast<int8_t>(quantity.extra_degree());
    if (const int size = plan.order.ScratchPerTask(quantity); size > kScratchSize)
      device_call.spill_size = size;
    if (work.call.grids_on_device) {
      device_call.grids = const_cast<double*>(work.call.grids[0].data());
    } else {
      packed.Request(device_call.grids, work.list.grid_points());
    }
    packed.Request(device_call.gridded, plan.order.coefficients_size[device_call.extra_degree]);
    packed.Request(device_call.spill, int64_t{device_call.spill_size} *
                                          (TransformBlocks(plan.list, device_call, kCore) +
                                           TransformBlocks(plan.list, device_call, kRest)));
    return device_call;
  }

  // Splits the levels into stages, the finest first, whose streams wait for the work now queued on
  // `main_`. A small batch gets a single stage, on `main_` itself.
  template <class Call>
  std::vector<Stage> Fork(std::span<const Work<Call>> works, std::span<Stream, kStages> streams) {
    int64_t points = 0;
    for (const auto& work : works) points += work.list.grid_points();
    if (points < kMinOverlappedPoints) return {{&main_, kAllLevels}};
    for (Stream& stream : streams) stream.Follow(main_);
    return {{&streams[0], {0, 0}}, {&streams[1], {1, 1}}, {&streams[2], {2, kMaxLevels - 1}}};
  }

  void Join(const std::vector<Stage>& stages) {
    for (const Stage& stage : stages) {
      if (stage.stream != &main_) main_.Join(*stage.stream);
    }
  }

  // Waits for the batch and sets kernel_seconds_. The first `num_events` events of ended_ must be
  // set.
  absl::Status Finish(size_t num_events) {
    RETURN_IF_ERROR(main_.Synchronize());
    kernel_seconds_ = 0;
    for (const TimingEvent& event : std::span(ended_).first(num_events)) {
      kernel_seconds_ = std::max(kernel_seconds_, event.SecondsSince(begun_));
    }
    return absl::OkStatus();
  }

  uint32_t* const heartbeat_;

  // Streams whose work ends a call, or precedes a download, have the highest priority.
  Stream main_{4};
  std::array<Stream, kStages + 1> sides_ = {Stream(3), Stream(2), Stream(1), Stream(0)};
  TimingEvent begun_;
  std::array<TimingEvent, kStages> ended_;
  double kernel_seconds_ = 0;
};

const rankmux::gpu::Engines::Add<GpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::grid::gpu
