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
struct Job {
  const ResidentList* list;
  double* pab;
  double* grids;  // All levels, end to end.
  TaskArrays arrays;

  // Collocate: the private copies of tiles, by share.
  // Integrate: the gradients by task, those by block, and the virials by atom.
  double* partial_sums;
  double* results;  // Integrate: the forces, the virial, then hab.

  Operator op;
  int8_t gradient_degree;
  int8_t extra_degree;  // Of op and the gradient together.
};

// Passed to kernels by value, which saves a copy.
using Jobs = std::array<Job, Engine::kMaxBatch>;
static_assert(sizeof(Jobs) + sizeof(Range) <= 4096, "the limit on a kernel's arguments");

// Where integrate keeps its sums in Job::partial_sums and Job::results, in doubles.
struct IntegrateLayout {
  int64_t block_gradients, atom_virials, partial_sums;
  int64_t virial, hab;

  constexpr explicit IntegrateLayout(const ResidentList& list)
      : block_gradients(int64_t{kGradientElements} * list.level_tasks.total()),
        atom_virials(block_gradients + int64_t{kGradientElements} * list.num_blocks),
        partial_sums(atom_virials + int64_t{9} * list.num_atoms),
        virial(int64_t{3} * list.num_atoms),
        hab(virial + 9) {}
};

struct Batch {
  Jobs jobs = {};
  std::vector<const ResidentList*> lists;  // The host's copies.
  int max_degree = 0;                      // With derivatives.
  int max_gradient_degree = 0;
  bool has_spheres = false;

  bool skewed() const { return !lists.front()->tables.orthorhombic; }

  // The launch that gives each job blocks_for(its list) blocks.
  template <class Count>
  rankmux::gpu::Blocks Cover(Count blocks_for) const {
    rankmux::gpu::Blocks blocks = {0, static_cast<int>(lists.size())};
    for (const ResidentList* list : lists) blocks.x = std::max(blocks.x, blocks_for(*list));
    return blocks;
  }
};

// Collocate: from pab to polynomials, and from those to the grids of some levels.
void LaunchToPolynomials(Stream& stream, const Batch& batch);
void LaunchCollocate(Stream& stream, const Batch& batch, Range levels);

// Integrate: from the grids of some levels to moments, and from all those to the results.
void LaunchIntegrate(Stream& stream, const Batch& batch, Range levels);
void LaunchFromMoments(Stream& stream, const Batch& batch);

}  // namespace rankmux::grid::gpu

#endif  // RANKMUX_KERNELS_GRID_GPU_BATCH_H_
