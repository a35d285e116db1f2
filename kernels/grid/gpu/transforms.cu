// The basis transforms of transform.h and the sums of assembly.h, as kernels.
//
// A thread block transforms a run of tasks of one shape, as many as have room for their tables in
// shared memory, so all tasks proceed in parallel however few the matrix blocks are. Then a thread
// owns each element of hab and adds the tasks of its block in a fixed order. All of this is bound
// by the latency of dependent loads, not by arithmetic.

#include "kernels/gpu/device.h"
#include "kernels/grid/assembly.h"
#include "kernels/grid/gpu/batch.h"
#include "kernels/grid/transform.h"

namespace rankmux::grid::gpu {
namespace {

using namespace rankmux::gpu;

constexpr int kSumThreads = 128;

struct ThreadBlock {
  template <class F>
  static __device__ __forceinline__ void ForEach(int n, int m, F f) {
    for (int i = Thread(); i < n * m; i += kTransformThreads) f(i / m, i % m);
    __syncthreads();
  }
};

__device__ __forceinline__ Gradient* GradientsAt(const Job& job, int64_t offset) {
  return reinterpret_cast<Gradient*>(job.partial_sums + offset);
}

template <bool kFromMoments>
__global__ void __launch_bounds__(kTransformThreads)
    TransformRuns(const RANKMUX_GRID_CONSTANT Jobs jobs) {
  __shared__ double scratch[kMaxScratchPerTask];

  const Job& job = jobs[BlockY()];
  const ResidentList& list = *job.list;
  if (BlockX() >= list.num_runs) return;
  const TaskRun run = list.runs[BlockX()];
  const Transform<ThreadBlock> transform(
      list.tables, list.by_shape.RunOf(run, job.extra_degree, job.arrays, scratch));
  if constexpr (kFromMoments) {
    transform.FromMoments(job.op, job.gradient_degree, job.pab,
                          GradientsAt(job, 0) + list.by_shape.Index(run.first));
  } else {
    transform.ToPolynomials(job.op, job.pab);
  }
}

// A thread block for each matrix block.
__global__ void __launch_bounds__(kSumThreads) SumBlocks(const RANKMUX_GRID_CONSTANT Jobs jobs) {
  const Job& job = jobs[BlockY()];
  const ResidentList& list = *job.list;
  if (BlockX() >= list.num_blocks) return;
  const IntegrateLayout layout(list);
  const Block block = list.tables.blocks[BlockX()];
  const Slot* slots = list.block_tasks + block.first_task;

  for (int element = Thread(); element < block.size(); element += kSumThreads) {
    const int first = element % block.nsgf[0], second = element / block.nsgf[0];
    double sum = 0;
    for (int i = 0; i < block.num_tasks; ++i) {
      sum += HabElement(list.tables, list.by_shape.pairs[list.by_shape.Index(slots[i])],
                        job.arrays.cab + list.by_shape.FirstCab(slots[i]), first, second);
    }
    job.results[layout.hab + block.offset + element] = sum;
  }

  // The last threads are the likeliest to have had no element.
  const int element = kSumThreads - 1 - Thread();
  if (job.gradient_degree == 0 || element >= kGradientElements) return;
  double sum = 0;
  for (int i = 0; i < block.num_tasks; ++i) {
    sum += ElementOf(GradientsAt(job, 0)[list.by_shape.Index(slots[i])], element);
  }
  ElementOf(GradientsAt(job, layout.block_gradients)[BlockX()], element) = sum;
}

// A thread for each of an atom's three forces and nine parts of the virial.
__global__ void SumAtoms(const RANKMUX_GRID_CONSTANT Jobs jobs) {
  const Job& job = jobs[BlockY()];
  const ResidentList& list = *job.list;
  const int atom = GlobalThread() / 12, i = GlobalThread() % 12;
  if (job.gradient_degree == 0 || atom >= list.num_atoms) return;
  const IntegrateLayout layout(list);
  const Gradient* by_block = GradientsAt(job, layout.block_gradients);
  if (i < 3) {
    job.results[3 * atom + i] = ForceOn(list.tables, by_block, atom, i);
  } else {
    job.partial_sums[layout.atom_virials + int64_t{9} * atom + (i - 3)] =
        VirialOf(list.tables, by_block, atom, i - 3);
  }
}

__global__ void SumVirial(const RANKMUX_GRID_CONSTANT Jobs jobs) {
  const Job& job = jobs[BlockY()];
  if (job.gradient_degree < 2) return;
  const IntegrateLayout layout(*job.list);
  double sum = 0;
  for (int64_t atom = 0; atom < job.list->num_atoms; ++atom) {
    sum += job.partial_sums[layout.atom_virials + 9 * atom + Thread()];
  }
  job.results[layout.virial + Thread()] = sum;
}

int NumRuns(const ResidentList& list) { return list.num_runs; }

}  // namespace

void LaunchToPolynomials(Stream& stream, const Batch& batch) {
  Launch(stream, TransformRuns<false>, batch.Cover(NumRuns), kTransformThreads, batch.jobs);
}

void LaunchFromMoments(Stream& stream, const Batch& batch) {
  const auto blocks = [](const ResidentList& list) { return list.num_blocks; };
  const auto atoms = [](const ResidentList& list) {
    return DivideRoundingUp(12 * list.num_atoms, kSumThreads);
  };
  const auto one = [](const ResidentList&) { return 1; };
  Launch(stream, TransformRuns<true>, batch.Cover(NumRuns), kTransformThreads, batch.jobs);
  Launch(stream, SumBlocks, batch.Cover(blocks), kSumThreads, batch.jobs);
  if (batch.max_gradient_degree > 0) {
    Launch(stream, SumAtoms, batch.Cover(atoms), kSumThreads, batch.jobs);
  }
  if (batch.max_gradient_degree > 1) Launch(stream, SumVirial, batch.Cover(one), 9, batch.jobs);
}

}  // namespace rankmux::grid::gpu
