// The launches that make up collocate and integrate. Each serves a whole batch of calls, which may
// come from different ranks: blockIdx.y picks the call, and blocks beyond its work leave at once.

#ifndef RANKMUX_KERNELS_GRID_GPU_BATCH_H_
#define RANKMUX_KERNELS_GRID_GPU_BATCH_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "kernels/grid/assembly.h"
#include "kernels/grid/gpu/plan.h"
#include "kernels/grid/gpu/resident_list.h"
#include "kernels/grid/operator.h"

namespace rankmux::grid::gpu {

// One call and its device arrays.
struct DeviceCall {
  const ResidentList* list;
  uint32_t* heartbeat;  // See DeviceHeartbeat.
  double* pab;
  double* grids;  // All levels, end to end.

  // Collocate: the private copies of tiles, by run. Integrate: the grids as bricks.
  double* copies;

  double* gridded;  // As in TaskArrays.
  double* results;  // Integrate: see IntegrateLayout.
  // Scratch memory for the transforms' thread blocks, if shared memory is too small.
  double* spill;
  int32_t spill_size;  // The doubles of `spill` for each thread block, or zero.

  Quantity quantity;
  int8_t extra_degree;  // quantity.extra_degree(), which is too slow to compute in a sweep.
};

// Passed to kernels by value, which saves a copy.
using DeviceCalls = std::array<DeviceCall, Engine::kMaxBatch>;
static_assert(sizeof(DeviceCalls) + sizeof(Band) + sizeof(Range) < 4096,
              "the limit on a kernel's arguments");

constexpr int TransformBlocks(const ResidentList& list, const DeviceCall& call, Part part) {
  const int runs = list.part_runs[part].size();
  return call.spill_size > 0 ? std::min(runs, +kSpillingBlocks) : runs;
}

// Where the arrays of integrate start in DeviceCall::results. The forces are at offset 0.
struct IntegrateLayout {
  int64_t virial, hab, cab, task_gradients, block_gradients, atom_virials, size;

  constexpr explicit IntegrateLayout(const ResidentList& list)
      : virial(int64_t{3} * list.num_atoms),
        hab(virial + 9),
        cab(hab + list.matrix_length),
        task_gradients(cab + list.cab_size),
        block_gradients(task_gradients + int64_t{kGradientElements} * list.num_tasks),
        atom_virials(block_gradients + int64_t{kGradientElements} * list.num_blocks),
        size(atom_virials + int64_t{9} * list.num_atoms) {}
};

struct Batch {
  DeviceCalls calls = {};
  std::vector<const ResidentList*> lists;  // The host's copies.

  // The largest of f(list, call).
  template <class F>
  int Max(F f) const {
    int most = 0;
    for (size_t i = 0; i < lists.size(); ++i) most = std::max<int>(most, f(*lists[i], calls[i]));
    return most;
  }

  // The dimensions of a launch in which each call has at least blocks_for(its list) thread blocks.
  template <class Count>
  rankmux::gpu::Blocks BlocksFor(Count blocks_for) const {
    return {Max([&](const ResidentList& list, const DeviceCall&) { return blocks_for(list); }),
            static_cast<int>(lists.size())};
  }

  // Whether the matrix of any call is split into a core and a rest; see Part.
  bool IsCut() const {
    return std::ranges::any_of(
        lists, [](const ResidentList* list) { return !list->part_runs[kCore].empty(); });
  }

  // The highest degree of any task in the band, with derivatives.
  int MaxDegree(Band band) const {
    return Max([&](const ResidentList& list, const DeviceCall& call) {
      return list.max_degree[band.id()] + call.extra_degree;
    });
  }
};

// The steps of collocate: from pab to polynomials, from polynomials to private copies of tiles, and
// from those copies to the grids.
void LaunchToPolynomials(Stream& stream, const Batch& batch, Part part);
void LaunchCollocate(Stream& stream, const Batch& batch, Band band, Range levels);
void LaunchAddCopies(Stream& stream, const Batch& batch, Range levels);

// The steps of integrate: from the grids to bricks; from bricks (stencils) or grids (spheres) to
// moments; from moments to hab and the gradient of each block; and from those gradients to the
// forces and the virial.
void LaunchLayBricks(Stream& stream, const Batch& batch, Range levels);
void LaunchIntegrateStencils(Stream& stream, const Batch& batch, Band band, Range levels);
void LaunchIntegrateSpheres(Stream& stream, const Batch& batch, Band band, Range levels);
void LaunchFromMoments(Stream& stream, const Batch& batch, Part part);
void LaunchSumGradients(Stream& stream, const Batch& batch);

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_BATCH_H_
