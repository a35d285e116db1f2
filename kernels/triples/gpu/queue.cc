#include "kernels/triples/gpu/queue.h"

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace rankmux::triples::gpu {

Queue::Queue(const Plan& plan)
    : plan_(plan),
      results_(size_t{1} * plan.partials() * plan.layout.sets),
      scratch_(memory_.Allocate<double>(stream_, plan.scratch())),
      partials_(memory_.Allocate<double>(stream_, results_.size())) {
  for (const Role y : {kA, kB, kC}) {
    for (const Role z : {kA, kB, kC})
      buffers_[y][z].data = memory_.Allocate<double>(stream_, plan.PanelOf(y, z));
  }
}

bool Queue::Stage(DeviceBox& work, Role first, Role second) {
  if (!plan_.IsPerBox(first, second)) return false;
  const Layout& layout = plan_.layout;
  const Records records(work.box, first, second);
  const int64_t length =
      first == second ? layout.single(records.s) : layout.pair(records.s, records.t);
  Buffer& buffer = buffers_[first][second];
  Panel& panel = work.panels.of[first][second];
  const Panel source = std::exchange(panel, records.PackedAt(buffer.data, length));
  if (std::exchange(buffer.holds, records) == records) return false;
  for (int y = records.ys.begin; y < records.ys.end && source.data != nullptr; ++y)
    stream_.Upload(panel.At(y, records.zs.begin), source.At(y, records.zs.begin), panel.y_stride);
  return true;
}

void Queue::Start(DeviceBox work) {
  box_ = work.box;
  for (const Role role : {kA, kB, kC}) Stage(work, role, role);
  for (const auto& [y, z] : {std::pair(kA, kB), std::pair(kA, kC), std::pair(kB, kC)}) {
    Stage(work, z, y);
    if (!Stage(work, y, z) || !work.layout.is_fitted()) continue;
    const auto& of = work.panels.of;
    LaunchFitting(stream_, {work.layout, {work.box, y, z}, of[y][y], of[z][z], of[y][z], of[z][y]});
  }

  work.scratch = scratch_;
  work.partials = partials_;
  work.num_partials = plan_.partials();
  stream_.Zero(partials_, results_.size());
  const Span as = work.box.spans[kA];
  for (int a = as.begin; a < as.end; a += plan_.launch_depth) {
    work.box.spans[kA] = {a, std::min(as.end, a + plan_.launch_depth)};
    LaunchTuples(stream_, work);
  }
}

absl::Status Queue::Finish(Sweep& sweep) {
  const std::optional<Box> box = std::exchange(box_, std::nullopt);
  if (!box) return absl::OkStatus();
  // Wait before the download, which goes to unpinned memory and would block the driver meanwhile.
  RETURN_IF_ERROR(stream_.Synchronize());
  stream_.Download(results_.data(), partials_, results_.size());
  RETURN_IF_ERROR(stream_.Synchronize());
  Energies energies;
  for (size_t i = 0; i < results_.size(); i += plan_.layout.sets) {
    energies.t += results_[i];
    if (plan_.layout.sets == 2) energies.ct += results_[i + 1];
  }
  sweep.Add(*box, energies);
  return absl::OkStatus();
}

}  // namespace rankmux::triples::gpu
