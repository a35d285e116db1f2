// Batches of block products, for replay and the benchmarks.

#ifndef RANKMUX_TOOLS_WORKLOADS_MULTIPLY_H_
#define RANKMUX_TOOLS_WORKLOADS_MULTIPLY_H_

#include <cstddef>
#include <vector>

#include "rankmux/client.h"
#include "tools/workloads/capture_files.h"
#include "tools/workloads/recording.h"

namespace rankmux::tools {

// A batch of block products, without their values.
struct MultiplyBatch {
  double alpha = 1;
  std::vector<rankmux_multiply_task> tasks;
  size_t a_length = 0, b_length = 0, c_length = 0;
};

// It has the arrays a, b, c_before and c_after, or none.
struct MultiplyCapture : Recording {
  MultiplyBatch batch;
};

// Throws BadInput or capture::FormatError, also for a file of another kind.
MultiplyCapture AsMultiplyCapture(const CaptureFile& file);

// A batch's tasks in shared memory, and zeroed arrays for it.
struct ResidentBatch {
  ResidentBatch(const Client& client, const MultiplyBatch& batch);

  BufferOf<rankmux_multiply_task> tasks;
  Array a, b, c;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_WORKLOADS_MULTIPLY_H_
