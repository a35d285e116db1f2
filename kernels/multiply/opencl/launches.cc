// The launches of ../gpu/workspace.h.

#include <algorithm>

#include "base/rounding.h"
#include "kernels/gpu/opencl/program.h"
#include "kernels/multiply/gpu/workspace.h"
#include "kernels/multiply/opencl/multiply_source.h"

namespace rankmux::multiply::gpu {
namespace {

// More than a multiprocessor holds, which evens out the load.
constexpr int kBlocksOfEach = 32;

Program program(kMultiplySource, {RANKMUX_CONSTANT(kMaxTasks),
                                  RANKMUX_CONSTANT(kMaxSize),
                                  RANKMUX_CONSTANT(kMaxVolume),
                                  RANKMUX_CONSTANT(kMaxColumns),
                                  RANKMUX_CONSTANT(kGroupingThreads),
                                  RANKMUX_CONSTANT(kBuckets),
                                  RANKMUX_CONSTANT(kTileItems),
                                  RANKMUX_CONSTANT(kItemsPerBeat),
                                  {"kMaxBatches", Engine::kMaxBatches},
                                  RANKMUX_SIZE(Task),
                                  RANKMUX_SIZE(Entry),
                                  RANKMUX_SIZE(Term),
                                  RANKMUX_SIZE(Item),
                                  RANKMUX_SIZE(Tally),
                                  RANKMUX_SIZE(Job)});

}  // namespace

void LaunchGrouping(Stream& stream, const Workspace& workspace) {
  for (int number = 0; number < workspace.num_jobs; ++number) {
    const Job& job = workspace.jobs[number];
    const Blocks blocks = {std::max(1, DivideRoundingUp(job.num_tasks, kGroupingThreads))};
    program.Launch(stream, "Count", blocks, job, number, workspace.tally);
    program.Launch(stream, "Scatter", blocks, job, number, workspace.tally);
    program.Launch(stream, "Rank", blocks, job, number, workspace.tally, workspace.items);
  }
}

void LaunchProducts(Stream& stream, const Workspace& workspace, int multiprocessors) {
  program.Launch(stream, "Multiply", {multiprocessors * kBlocksOfEach}, workspace.tally,
                 workspace.items, workspace.heartbeat);
}

}  // namespace rankmux::multiply::gpu
