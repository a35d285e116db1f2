// The triples engine of the CPU. Each thread takes small boxes of tuples.

#include "kernels/triples/engine.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "kernels/backend/cpu_engines.h"
#include "kernels/triples/cpu/box_workspace.h"
#include "kernels/triples/numbering.h"

namespace rankmux::triples::cpu {
namespace {

// The work in one box: a few milliseconds, which is how long other work may have to wait.
constexpr double kBoxFlops = 2e8;
constexpr int kMaxSide = 8;

// A smaller box would spend too much on building its pairs from factors.
constexpr int kFittedSide = 4;

BoxShape ShapeFor(const Layout& layout) {
  double flops = 1;
  for (const SpinCase& spin_case : SpinCasesOf(layout))
    flops = std::max(flops, FlopsPerTuple(layout, spin_case));
  const int side = std::clamp(static_cast<int>(std::sqrt(kBoxFlops / flops)), 1, kMaxSide);
  if (!layout.is_fitted()) return {.side = side};
  return {std::max(side, kFittedSide), std::max(side, kFittedSide)};
}

template <class Number>
class CpuCalculator final : public Calculator {
 public:
  CpuCalculator(std::shared_ptr<const HostTensors> host_tensors, hwy::ThreadPool& pool)
      : host_tensors_(std::move(host_tensors)), pool_(pool) {
    for (const SpinCase& spin_case : SpinCasesOf(host_tensors_->layout()))
      HolesOf(spin_case) = AllHoles(host_tensors_->layout(), spin_case);
    workspaces_.reserve(pool.NumWorkers());
    while (workspaces_.size() < pool.NumWorkers()) workspaces_.emplace_back(*host_tensors_, shape_);
  }

  BoxShape box_shape() const override { return shape_; }

  absl::Status Advance(Sweep& sweep) override {
    pool_.Run(0, workspaces_.size(), [&](uint64_t thread, size_t) {
      while (const auto box = sweep.Next())
        sweep.Add(*box, workspaces_[thread].Compute(*box, HolesOf(box->spin_case)));
    });
    return absl::OkStatus();
  }

 private:
  std::vector<Holes>& HolesOf(const SpinCase& spin_case) {
    return holes_[spin_case.spin_of_a][spin_case.spin_of_bc];
  }

  const std::shared_ptr<const HostTensors> host_tensors_;
  const BoxShape shape_ = ShapeFor(host_tensors_->layout());
  hwy::ThreadPool& pool_;
  std::vector<Holes> holes_[2][2];
  std::vector<BoxWorkspace<Number>> workspaces_;
};

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(const CpuContext& context) : pool_(context.pool) {}

  absl::StatusOr<std::unique_ptr<Calculator>> Load(std::shared_ptr<const HostTensors> host_tensors,
                                                   uint64_t /*device_bytes*/) override {
    if (host_tensors->layout().width == 2)
      return std::make_unique<CpuCalculator<Complex>>(std::move(host_tensors), pool_);
    return std::make_unique<CpuCalculator<double>>(std::move(host_tensors), pool_);
  }

 private:
  hwy::ThreadPool& pool_;
};

const CpuEngines::Add<CpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::triples::cpu
