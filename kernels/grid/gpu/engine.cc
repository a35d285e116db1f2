// Queues the copies and launches of a batch. A large call is split over streams, so that the bus
// works while the device does:
//
//   collocate   The front of pab is swept while the back comes up. The back is swept by level,
//               and the finest grid goes down while the coarser ones are swept.
//   integrate   The coarse grids are swept while the finest comes up. The tasks of the front come
//               last, and are swept while the back of hab goes down.

#include "kernels/grid/gpu/engine.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>
#include <vector>

#include "kernels/gpu/carver.h"
#include "kernels/grid/gpu/batch.h"
#include "kernels/grid/gpu/plan.h"
#include "kernels/status.h"

namespace rankmux::grid::gpu {
namespace {

using rankmux::gpu::Carver;
using rankmux::gpu::Mark;

class GpuEngine final : public Engine {
 public:
  absl::StatusOr<std::shared_ptr<const Plan>> Prepare(const TaskList& list) override {
    return MakePlan(list, main_);
  }

  absl::Status Run(std::span<const Work<CollocateCall>> works) override {
    Batch batch;
    Carver carver;
    for (const auto& work : works) {
      Job& job = AddJob(work, {OperatorOf(work.call.func).value()}, batch, carver);
      carver.Request(job.pab, work.list.matrix_length());
      carver.Request(job.copies, int64_t{kTilePoints} * batch.lists.back()->band_shares.total());
    }
    carver.Allocate(main_);

    const auto expand = [&](Part part) {
      ForEachMatrix(works, part, [&](size_t i, int64_t first, int64_t size) {
        main_.Upload(batch.jobs[i].pab + first, works[i].call.pab.data() + first, size);
      });
      if (part == kFront || !IsCut(works)) begun_.Set(main_);
      LaunchToPolynomials(main_, batch, part);
    };
    const auto sweep = [&](Stream& stream, Part part, Range levels) {
      for (const Band band : BandsOf(part)) LaunchCollocate(stream, batch, band, levels);
    };
    Stream& front = sides_.front();
    if (IsCut(works)) {
      expand(kFront);
      front.Follow(main_);
      sweep(front, kFront, kAllLevels);
    }
    expand(kBack);
    const std::vector<Stage> stages = Fork(works, std::span(sides_).last<kStages>());
    for (const auto& [stream, levels] : stages) {
      sweep(*stream, kBack, levels);
      if (IsCut(works)) stream->Follow(front);
      LaunchAddCopies(*stream, batch, levels);
      ended_[levels.first].Set(*stream);
      ForEachGrid(works, batch, levels, [&](double* device, double* host, int64_t size) {
        stream->Download(host, device, size);
      });
    }
    if (IsCut(works)) main_.Join(front);
    Join(stages);
    return Finish(stages.size());
  }

  absl::Status Run(std::span<const Work<IntegrateCall>> works) override {
    Batch batch;
    Carver carver;
    for (const auto& work : works) {
      const auto gradient_degree = static_cast<int8_t>(work.call.gradient_degree());
      Job& job =
          AddJob(work, {OperatorOf(work.call.func()).value(), gradient_degree}, batch, carver);
      const IntegrateLayout layout(*batch.lists.back());
      carver.Request(job.results, gradient_degree > 0 ? layout.size : layout.task_gradients);
      carver.Request(job.pab, gradient_degree > 0 ? work.list.matrix_length() : 0);
      carver.Request(job.copies, batch.lists.back()->brick_points);
    }
    carver.Allocate(main_);

    const auto hab_of = [&](size_t i) {
      return batch.jobs[i].results + IntegrateLayout(*batch.lists[i]).hab;
    };
    const auto sweep = [&](Stream& stream, Part part, Range levels) {
      for (const Band band : BandsOf(part)) {
        (band.spheres ? LaunchIntegrateSpheres : LaunchIntegrateStencils)(stream, batch, band,
                                                                          levels);
      }
    };
    const auto download = [&](Part part) {
      ForEachMatrix(works, part, [&](size_t i, int64_t first, int64_t size) {
        main_.Download(works[i].call.hab.data() + first, hab_of(i) + first, size);
      });
    };
    Stream& front = sides_.back();
    const std::vector<Stage> stages = Fork(works, std::span(sides_).first<kStages>());
    for (const auto& [stream, levels] : std::views::reverse(stages)) {
      ForEachGrid(works, batch, levels, [&](double* device, const double* host, int64_t size) {
        stream->Upload(device, host, size);
      });
      if (stream == stages.back().stream) begun_.Set(*stream);
      LaunchLayBricks(*stream, batch, levels);
      if (IsCut(works)) front.Follow(*stream);
      sweep(*stream, kBack, levels);
    }
    for (size_t i = 0; i < works.size(); ++i) {
      const auto& [list, plan, call] = works[i];
      if (call.gradient_degree() > 0)
        main_.Upload(batch.jobs[i].pab, call.pab.data(), list.matrix_length());
      if (list.has_gaps()) main_.Zero(hab_of(i), list.matrix_length());
    }
    if (IsCut(works)) {
      sweep(front, kFront, kAllLevels);
      front.Follow(main_);
      LaunchFromMoments(front, batch, kFront);
    }
    Join(stages);
    LaunchFromMoments(main_, batch, kBack);
    if (IsCut(works)) {
      download(kBack);
      main_.Join(front);
    }

    LaunchSumGradients(main_, batch);
    ended_[0].Set(main_);
    download(kFront);
    if (!IsCut(works)) download(kBack);
    for (size_t i = 0; i < works.size(); ++i) {
      const IntegrateCall& call = works[i].call;
      const int64_t virial = IntegrateLayout(*batch.lists[i]).virial;
      if (call.forces) main_.Download(call.forces->data(), batch.jobs[i].results, virial);
      if (call.virial) main_.Download(call.virial->data(), batch.jobs[i].results + virial, 9);
    }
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
  static Job& AddJob(const Work<Call>& work, const Quantity& quantity, Batch& batch,
                     Carver& carver) {
    const auto& plan = static_cast<const GpuPlan&>(work.plan);
    Job& job = batch.jobs.at(batch.lists.size());
    batch.lists.push_back(&plan.list);
    job.list = plan.on_device;
    job.quantity = quantity;
    job.extra_degree = static_cast<int8_t>(quantity.extra_degree());
    if (const int size = plan.order.ScratchPerTask(quantity); size > kScratchSize)
      job.spill_size = size;
    carver.Request(job.grids, work.list.grid_points());
    carver.Request(job.gridded, plan.order.coefficients_size[job.extra_degree]);
    carver.Request(job.spill, int64_t{job.spill_size} * (TransformBlocks(plan.list, job, kFront) +
                                                         TransformBlocks(plan.list, job, kBack)));
    return job;
  }

  template <class Call>
  static bool IsCut(std::span<const Work<Call>> works) {
    return std::ranges::any_of(works, [](const Work<Call>& work) {
      return static_cast<const GpuPlan&>(work.plan).order.front_runs > 0;
    });
  }

  // The stages of a batch, the finest first, each ready to follow what `main_` holds now.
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

  // Waits for the batch, whose kernels have set so many marks at their ends.
  absl::Status Finish(size_t marks) {
    RETURN_IF_ERROR(main_.Synchronize());
    kernel_seconds_ = 0;
    for (const Mark& mark : std::span(ended_).first(marks)) {
      kernel_seconds_ = std::max(kernel_seconds_, mark.SecondsSince(begun_));
    }
    return absl::OkStatus();
  }

  // Calls f(on the device, in the rank's memory, size) for each grid of some levels.
  template <class Call, class F>
  static void ForEachGrid(std::span<const Work<Call>> works, const Batch& batch, Range levels,
                          F f) {
    for (size_t i = 0; i < works.size(); ++i) {
      const TaskList& list = works[i].list;
      for (int level = levels.first; level <= levels.last && level < list.num_levels(); ++level) {
        const Lattice& lattice = list.lattices()[level];
        f(batch.jobs[i].grids + lattice.first_point, works[i].call.grids[level].data(),
          lattice.points());
      }
    }
  }

  // Calls f(index of the call, first element, size) for a part of each matrix.
  template <class Call, class F>
  static void ForEachMatrix(std::span<const Work<Call>> works, Part part, F f) {
    for (size_t i = 0; i < works.size(); ++i) {
      const int64_t cut = works[i].list.front_length();
      part == kFront ? f(i, 0, cut) : f(i, cut, works[i].list.matrix_length() - cut);
    }
  }

  // What ends a call or feeds the bus is the most urgent.
  Stream main_{4};
  std::array<Stream, kStages + 1> sides_ = {Stream(3), Stream(2), Stream(1), Stream(0)};
  Mark begun_;
  std::array<Mark, kStages> ended_;
  double kernel_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Engine> NewEngine() { return std::make_unique<GpuEngine>(); }

}  // namespace rankmux::grid::gpu
