#include "kernels/grid/gpu/transfers.h"

#include <cstdint>

namespace rankmux::grid::gpu {
namespace {

// Calls f(on the device, in the rank's memory, size) for each grid of some levels, unless it stays
// on the device.
template <class Call, class F>
void ForEachGrid(std::span<const Work<Call>> works, const Batch& batch, Range levels, F f) {
  for (size_t i = 0; i < works.size(); ++i) {
    if (works[i].call.grids_on_device) continue;
    const TaskList& list = works[i].list;
    for (int level = levels.first; level <= levels.last && level < list.num_levels(); ++level) {
      const Lattice& lattice = list.lattices()[level];
      f(batch.calls[i].grids + lattice.first_point, works[i].call.grids[level].data(),
        lattice.points());
    }
  }
}

void AddMatrix(Copies& copies, double* target, const double* source, const TaskList& list,
               Part part) {
  const auto add = [&](int64_t begin, int64_t end) {
    copies.Add(target + begin, source + begin, end - begin);
  };
  const Stretch core = list.core();
  if (part == kCore) return add(core.begin, core.end);
  add(0, core.begin);
  add(core.end, list.matrix_length());
}

}  // namespace

Copies GridsOf(std::span<const Work<CollocateCall>> works, const Batch& batch, Range levels) {
  Copies copies;
  ForEachGrid(works, batch, levels, [&](const double* device, double* host, int64_t size) {
    copies.Add(host, device, size);
  });
  return copies;
}

Copies GridsOf(std::span<const Work<IntegrateCall>> works, const Batch& batch, Range levels) {
  Copies copies;
  ForEachGrid(works, batch, levels, [&](double* device, const double* host, int64_t size) {
    copies.Add(device, host, size);
  });
  return copies;
}

Copies PabOf(std::span<const Work<CollocateCall>> works, const Batch& batch, Part part) {
  Copies copies;
  for (size_t i = 0; i < works.size(); ++i)
    AddMatrix(copies, batch.calls[i].pab, works[i].call.pab.data(), works[i].list, part);
  return copies;
}

Copies PabOf(std::span<const Work<IntegrateCall>> works, const Batch& batch) {
  Copies copies;
  for (size_t i = 0; i < works.size(); ++i) {
    const auto& [list, plan, call] = works[i];
    if (call.gradient_degree() > 0)
      copies.Add(batch.calls[i].pab, call.pab.data(), list.matrix_length());
  }
  return copies;
}

Copies ResultsOf(std::span<const Work<IntegrateCall>> works, const Batch& batch, Part part,
                 bool is_last) {
  Copies copies;
  for (size_t i = 0; i < works.size(); ++i) {
    const auto& [list, plan, call] = works[i];
    const IntegrateLayout layout(*batch.lists[i]);
    const double* results = batch.calls[i].results;
    AddMatrix(copies, call.hab.data(), results + layout.hab, list, part);
    if (is_last && call.forces) copies.Add(call.forces->data(), results, layout.virial);
    if (is_last && call.virial) copies.Add(call.virial->data(), results + layout.virial, 9);
  }
  return copies;
}

}  // namespace rankmux::grid::gpu
