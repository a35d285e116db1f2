// The basis transforms of transform.h and the sums of assembly.h, as kernels.
//
// A thread block transforms a run of tasks of one shape in shared memory, so all tasks proceed in
// parallel however few the matrix blocks are. Then a thread owns each element of hab and adds the
// tasks of its block in a fixed order. All of this is bound by the latency of dependent loads, not
// by arithmetic.

#include "base/rounding.h"
#include "kernels/gpu/device.h"
#include "kernels/grid/assembly.h"
#include "kernels/grid/gpu/batch.h"
#include "kernels/grid/transform.h"

namespace rankmux::grid::gpu {
namespace {

using namespace rankmux::gpu;

// The Team of transform.h on a GPU. Each thread works on the same task in every ForEach.
class ThreadBlock {
 public:
  __device__ __forceinline__ explicit ThreadBlock(int count)
      : task_(Thread() % count), first_(Thread() / count), step_(kTransformThreads / count) {}

  template <class F>
  __device__ __forceinline__ void ForEach(int n, F f) const {
    for (int i = first_ < step_ ? first_ : n; i < n; i += step_) f(task_, i);
    __syncthreads();
  }

 private:
  int task_, first_, step_;
};

__device__ __forceinline__ Gradient* GradientsAt(const DeviceCall& call, int64_t offset) {
  return reinterpret_cast<Gradient*>(call.results + offset);
}

template <bool kFromMoments>
__global__ void RANKMUX_BOUNDS(kTransformThreads, kTransformBlocks)
    TransformRuns(const RANKMUX_GRID_CONSTANT DeviceCalls calls, Part part) {
  __shared__ double scratch[kScratchSize];

  const DeviceCall& call = calls[BlockY()];
  const ResidentList& list = *call.list;
  const int blocks = TransformBlocks(list, call, part);
  if (BlockX() >= blocks) return;
  TaskArrays arrays = {call.gridded};
  if constexpr (kFromMoments) {
    const IntegrateLayout layout(list);
    arrays.cab = call.results + layout.cab;
    if (call.quantity.gradient_degree > 0)
      arrays.gradients = GradientsAt(call, layout.task_gradients);
  }
  const Tables tables = list.tables;
  const Range runs = list.part_runs[part];
  for (int r = runs.first + BlockX(); r <= runs.last; r += blocks) {
    const Run run = list.by_shape.RunOf(list.runs[r], call.quantity, arrays);
    if (ScratchLayout(run.shape, call.quantity).size <= kScratchSize) {
      TransformRun<ThreadBlock, kFromMoments>(tables, call.quantity, run, call.pab, scratch,
                                              kScratchSize);
    } else {
      const int before = part == kRest ? TransformBlocks(list, call, kCore) : 0;
      double* spill = call.spill + int64_t{call.spill_size} * (before + BlockX());
      TransformRun<ThreadBlock, kFromMoments>(tables, call.quantity, run, call.pab, spill,
                                              call.spill_size);
    }
  }
}

template <bool kFromMoments>
void LaunchTransform(Stream& stream, const Batch& batch, Part part) {
  const int blocks = batch.Max([&](const ResidentList& list, const DeviceCall& call) {
    return TransformBlocks(list, call, part);
  });
  Launch(stream, TransformRuns<kFromMoments>, {blocks, static_cast<int>(batch.lists.size())},
         kTransformThreads, batch.calls, part);
}

// Sums the tasks of each block into hab and into the block's gradient. A thread block takes a
// Piece.
__global__ void __launch_bounds__(kSumThreads)
    SumBlocks(const RANKMUX_GRID_CONSTANT DeviceCalls calls, Part part) {
  const DeviceCall& call = calls[BlockY()];
  const ResidentList& list = *call.list;
  if (BlockX() >= list.part_pieces[part].size()) return;
  const IntegrateLayout layout(list);
  const Piece piece = list.pieces[list.part_pieces[part].first + BlockX()];
  const Block block = list.tables.blocks[piece.block];
  const Summand* summands = list.summands + block.first_task;

  if (const int element = piece.first_element + Thread(); element < block.size()) {
    const Tables tables = list.tables;
    const int first = element % block.nsgf[0], second = element / block.nsgf[0];
    double sum = 0;
    for (int i = 0; i < block.num_tasks; ++i) {
      sum += HabElement(tables, Load(summands + i), call.results + layout.cab, first, second);
    }
    call.results[layout.hab + block.offset + element] = sum;
  }

  // The block's gradient is summed by the last threads of its last piece, which are the likeliest
  // to have had no element of hab.
  const int element = kSumThreads - 1 - Thread();
  if (call.quantity.gradient_degree == 0 || element >= kGradientElements ||
      piece.first_element + kSumThreads < block.size()) {
    return;
  }
  double sum = 0;
#pragma unroll 4
  for (int i = 0; i < block.num_tasks; ++i) {
    sum += ElementOf(GradientsAt(call, layout.task_gradients)[summands[i].task], element);
  }
  ElementOf(GradientsAt(call, layout.block_gradients)[piece.block], element) = sum;
}

// A thread for each of an atom's three forces and nine parts of the virial.
__global__ void SumAtoms(const RANKMUX_GRID_CONSTANT DeviceCalls calls) {
  const DeviceCall& call = calls[BlockY()];
  const ResidentList& list = *call.list;
  const int atom = GlobalThread() / 12, i = GlobalThread() % 12;
  if (call.quantity.gradient_degree == 0 || atom >= list.num_atoms) return;
  const IntegrateLayout layout(list);
  const Gradient* by_block = GradientsAt(call, layout.block_gradients);
  if (i < 3) {
    call.results[3 * atom + i] = ForceOn(list.tables, by_block, atom, i);
  } else {
    call.results[layout.atom_virials + int64_t{9} * atom + (i - 3)] =
        VirialOf(list.tables, by_block, atom, i - 3);
  }
}

__global__ void SumVirial(const RANKMUX_GRID_CONSTANT DeviceCalls calls) {
  const DeviceCall& call = calls[BlockY()];
  if (call.quantity.gradient_degree < 2) return;
  const IntegrateLayout layout(*call.list);
  double sum = 0;
  for (int64_t atom = 0; atom < call.list->num_atoms; ++atom) {
    sum += call.results[layout.atom_virials + 9 * atom + Thread()];
  }
  call.results[layout.virial + Thread()] = sum;
}

}  // namespace

void LaunchToPolynomials(Stream& stream, const Batch& batch, Part part) {
  LaunchTransform<false>(stream, batch, part);
}

void LaunchFromMoments(Stream& stream, const Batch& batch, Part part) {
  const auto pieces = [&](const ResidentList& list) { return list.part_pieces[part].size(); };
  LaunchTransform<true>(stream, batch, part);
  Launch(stream, SumBlocks, batch.BlocksFor(pieces), kSumThreads, batch.calls, part);
}

void LaunchSumGradients(Stream& stream, const Batch& batch) {
  const auto atoms = [](const ResidentList& list) {
    return DivideRoundingUp(12 * list.num_atoms, kSumThreads);
  };
  const auto one = [](const ResidentList&) { return 1; };
  const int gradient_degree = batch.Max(
      [](const ResidentList&, const DeviceCall& call) { return call.quantity.gradient_degree; });
  if (gradient_degree > 0)
    Launch(stream, SumAtoms, batch.BlocksFor(atoms), kSumThreads, batch.calls);
  if (gradient_degree > 1) Launch(stream, SumVirial, batch.BlocksFor(one), 9, batch.calls);
}

}  // namespace rankmux::grid::gpu
