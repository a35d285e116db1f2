// What replay and the benchmarks both do with a capture.

#ifndef RANKMUX_TOOLS_MOCK_RANK_H_
#define RANKMUX_TOOLS_MOCK_RANK_H_

#include <span>

#include "rankmux/client.h"
#include "tools/capture/capture.h"

namespace rankmux::tools {

// `tasks`, if given, is a copy of the capture's in shared memory.
TaskList CreateTaskList(const Client& client, const GridCapture& capture,
                        const rankmux_task* tasks = nullptr);

// A list of s-s tasks with one element in pab, on a grid of 512 points.
GridCapture TinyCapture(int tasks);

// A batch's tasks in shared memory, and zeroed arrays for it.
struct ResidentBatch {
  ResidentBatch(const Client& client, const MultiplyBatch& batch);

  BufferOf<rankmux_multiply_task> tasks;
  Array a, b, c;
};

// max |actual - expected| / max(least_scale, max |expected|), or infinity if either is not finite.
double ScaledError(std::span<const double> actual, std::span<const double> expected,
                   double least_scale = 1);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_MOCK_RANK_H_
