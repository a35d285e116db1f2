// Queues the copies and launches of a batch. A large call is split by level into stages, each on a
// stream of its own, so that the finest grid crosses the bus while the coarser ones are swept.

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
      Job& job = AddJob(work, work.call.func, 0, batch, carver);
      carver.Request(job.pab, work.list.matrix_length());
      carver.Request(job.partial_sums,
                     int64_t{kTilePoints} * batch.lists.back()->level_shares.total());
    }
    carver.Allocate(main_);

    for (size_t i = 0; i < works.size(); ++i) {
      main_.Upload(batch.jobs[i].pab, works[i].call.pab.data(), works[i].list.matrix_length());
    }
    begun_.Set(main_);
    LaunchToPolynomials(main_, batch);
    const std::vector<Stage> stages = Fork(works);
    for (const auto& [stream, levels] : stages) {
      LaunchCollocate(*stream, batch, levels);
      ended_[levels.first].Set(*stream);
      ForEachGrid(works, batch, levels, [&](double* device, double* host, int64_t size) {
        stream->Download(host, device, size);
      });
    }
    Join(stages);
    return Finish(stages.size());
  }

  absl::Status Run(std::span<const Work<IntegrateCall>> works) override {
    Batch batch;
    Carver carver;
    for (const auto& work : works) {
      const int gradient_degree = work.call.gradient_degree();
      Job& job = AddJob(work, work.call.func(), gradient_degree, batch, carver);
      const IntegrateLayout layout(*batch.lists.back());
      carver.Request(job.results, layout.hab + work.list.matrix_length());
      carver.Request(job.pab, gradient_degree > 0 ? work.list.matrix_length() : 0);
      carver.Request(job.partial_sums, gradient_degree > 0 ? layout.partial_sums : 0);
    }
    carver.Allocate(main_);

    const std::vector<Stage> stages = Fork(works);
    for (const auto& [stream, levels] : std::views::reverse(stages)) {
      ForEachGrid(works, batch, levels, [&](double* device, const double* host, int64_t size) {
        stream->Upload(device, host, size);
      });
      if (stream == stages.back().stream) begun_.Set(*stream);
      LaunchIntegrate(*stream, batch, levels);
    }
    for (size_t i = 0; i < works.size(); ++i) {
      const auto& [list, plan, call] = works[i];
      const Job& job = batch.jobs[i];
      if (job.gradient_degree > 0) main_.Upload(job.pab, call.pab.data(), list.matrix_length());
      if (list.has_gaps()) {
        main_.Zero(job.results + IntegrateLayout(*batch.lists[i]).hab, list.matrix_length());
      }
    }
    Join(stages);

    LaunchFromMoments(main_, batch);
    ended_[0].Set(main_);
    for (size_t i = 0; i < works.size(); ++i) {
      const auto& [list, plan, call] = works[i];
      const IntegrateLayout layout(*batch.lists[i]);
      const double* results = batch.jobs[i].results;
      main_.Download(call.hab.data(), results + layout.hab, list.matrix_length());
      if (call.forces) main_.Download(call.forces->data(), results, layout.virial);
      if (call.virial) main_.Download(call.virial->data(), results + layout.virial, 9);
    }
    return Finish(1);
  }

  std::optional<double> kernel_seconds() const override { return kernel_seconds_; }

 private:
  struct Stage {
    Stream* stream;
    Range levels;
  };

  // Requests the arrays that collocate and integrate have in common.
  template <class Call>
  static Job& AddJob(const Work<Call>& work, int func, int gradient_degree, Batch& batch,
                     Carver& carver) {
    const auto& plan = static_cast<const GpuPlan&>(work.plan);
    Job& job = batch.jobs.at(batch.lists.size());
    job.list = plan.on_device;
    job.op = OperatorOf(func).value();
    job.gradient_degree = static_cast<int8_t>(gradient_degree);
    job.extra_degree = static_cast<int8_t>(job.op.Degree() + gradient_degree);
    carver.Request(job.grids, work.list.grid_points());
    carver.Request(job.arrays.cab, plan.order.cab_size);
    carver.Request(job.arrays.cartesian, plan.order.coefficients_size[job.extra_degree]);
    carver.Request(job.arrays.gridded, plan.order.coefficients_size[job.extra_degree]);
    batch.lists.push_back(&plan.list);
    batch.max_degree = std::max(batch.max_degree, work.list.max_degree() + job.extra_degree);
    batch.max_gradient_degree = std::max(batch.max_gradient_degree, gradient_degree);
    batch.has_spheres |= work.list.has_spheres();
    return job;
  }

  // The stages of a batch, the finest first, each ready to follow what `main_` holds now.
  template <class Call>
  std::vector<Stage> Fork(std::span<const Work<Call>> works) {
    int64_t points = 0;
    for (const auto& work : works) points += work.list.grid_points();
    if (points < kMinOverlappedPoints) return {{&main_, {0, kMaxLevels - 1}}};
    for (Stream& stream : sides_) stream.Follow(main_);
    return {{&sides_[0], {0, 0}}, {&sides_[1], {1, 1}}, {&sides_[2], {2, kMaxLevels - 1}}};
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

  // What ends a call or feeds the bus is the most urgent.
  Stream main_{3};
  std::array<Stream, 3> sides_ = {Stream(2), Stream(1), Stream(0)};
  Mark begun_;
  std::array<Mark, 3> ended_;
  double kernel_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Engine> NewEngine() { return std::make_unique<GpuEngine>(); }

}  // namespace rankmux::grid::gpu
