#include <algorithm>

#include "tools/bench/grid/contender.h"
#include "tools/workloads/grid.h"

namespace rankmux::tools {
namespace {

class RankmuxContender final : public GridContender {
 public:
  RankmuxContender(Client client, const GridCapture& capture, bool tau)
      : client_(std::move(client)),
        capture_(capture),
        tau_(tau),
        list_(CreateTaskList(client_, capture)) {
    const auto allocate = [&](size_t size) -> std::span<double> {
      return buffers_.emplace_back(client_.Allocate(size));
    };
    tasks_ = reinterpret_cast<rankmux_task*>(
        allocate(std::span(capture.tasks).size_bytes() / sizeof(double)).data());
    std::ranges::copy(capture.tasks, tasks_);
    arrays_ = {allocate(capture.buffer_length), allocate(capture.buffer_length),
               allocate(capture.atom_positions.size()), allocate(9)};
    for (const rankmux_level& level : capture.levels) {
      arrays_.grids.push_back(allocate(PointsOf(level)));
    }
  }

  void Create() override { list_ = CreateTaskList(client_, capture_, tasks_); }

  void Collocate() override {
    list_.Collocate({.func = tau_ ? RANKMUX_FUNC_TAU : RANKMUX_FUNC_DENSITY,
                     .pab = arrays_.pab,
                     .grids = arrays_.grids});
  }

  void Integrate(int gradient_degree) override {
    list_.Integrate({.compute_tau = tau_,
                     .grids = {arrays_.grids.begin(), arrays_.grids.end()},
                     .hab = arrays_.hab,
                     .pab = arrays_.pab,
                     .forces = gradient_degree > 0 ? arrays_.forces : std::span<double>(),
                     .virial = gradient_degree > 1 ? arrays_.virial : std::span<double>()});
  }

 private:
  const Client client_;
  const GridCapture& capture_;
  const bool tau_;
  TaskList list_;
  std::vector<Buffer> buffers_;
  rankmux_task* tasks_;  // In shared memory, where the CP2K shim builds them too.
};

}  // namespace

std::unique_ptr<GridContender> NewRankmuxContender(const Client& client, const GridCapture& capture,
                                                   bool tau) {
  return std::make_unique<RankmuxContender>(client, capture, tau);
}

}  // namespace rankmux::tools
