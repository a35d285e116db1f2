// The launches of ../gpu/workspace.h.

#include <algorithm>

#include "base/rounding.h"
#include "kernels/gpu/opencl/program.h"
#include "kernels/multiply/gpu/workspace.h"
#include "kernels/multiply/opencl/multiply_source.h"

namespace rankmux::multiply::gpu {
namespace {

// The thread blocks for each multiprocessor: more than it can hold at once, which evens out the
// load.
constexpr int kBlocksOfEach = 32;

const Program::Fields kFields = {
#include "kernels/multiply/opencl/fields.inc"
};

Program program(kMultiplySource,
                {RANKMUX_CONSTANT(kMaxTasks),
                 RANKMUX_CONSTANT(kMaxSize),
                 RANKMUX_CONSTANT(kMaxVolume),
                 RANKMUX_CONSTANT(kMaxColumns),
                 RANKMUX_CONSTANT(kGroupingThreads),
                 RANKMUX_CONSTANT(kBuckets),
                 RANKMUX_CONSTANT(kTileItems),
                 RANKMUX_CONSTANT(kItemsPerBeat),
                 {"kMaxBatches", Engine::kMaxBatches}},
                kFields);

}  // namespace

void LaunchGrouping(Stream& stream, const Workspace& workspace) {
  for (int number = 0; number < workspace.num_batches; ++number) {
    const DeviceBatch& batch = workspace.batches[number];
    const Blocks blocks = {std::max(1, DivideRoundingUp(batch.num_tasks, kGroupingThreads))};
    program.Launch(stream, "Count", blocks, batch, number, workspace.counters);
    program.Launch(stream, "Scatter", blocks, batch, number, workspace.counters);
    program.Launch(stream, "Rank", blocks, batch, number, workspace.counters, workspace.items);
  }
}

void LaunchProducts(Stream& stream, const Workspace& workspace, int multiprocessors) {
  program.Launch(stream, "Multiply", {multiprocessors * kBlocksOfEach}, workspace.counters,
                 workspace.items, workspace.heartbeat);
}

}  // namespace rankmux::multiply::gpu
