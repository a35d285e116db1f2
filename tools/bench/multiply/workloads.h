// Synthetic batches for `rankmux bench multiply`. Each is the same on every run.

#ifndef RANKMUX_TOOLS_BENCH_MULTIPLY_WORKLOADS_H_
#define RANKMUX_TOOLS_BENCH_MULTIPLY_WORKLOADS_H_

#include <array>
#include <string>
#include <vector>

#include "tools/workloads/multiply.h"

namespace rankmux::tools {

// The sizes that m, n and k are each drawn from.
using Shape = std::array<std::vector<int>, 3>;

// Takes "128x4x4", or "5/13x5/13x5/13" for a mix. Throws BadInput.
Shape ParseShape(const std::string& text);

// Two half-filled matrices with so many blocks along the sum, their tasks in the order of CP2K's
// DBM. A quarter of that depth is the number of tasks on a C block.
MultiplyBatch DbmWorkload(const Shape& shape, int depth, int tasks);

// What DBCSR tunes its libsmm_acc kernels on: 16,005 cubes over 10,000 A blocks and 10,000 B blocks
// at random, in runs of 4 to 27 on each of 1,000 C blocks. The last block takes the 500 or so that
// are left.
MultiplyBatch LibsmmAccWorkload(int size);

double FlopsOf(const MultiplyBatch& batch);

// For reading each block once, and writing each C block once.
double LeastBytesOf(const MultiplyBatch& batch);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_BENCH_MULTIPLY_WORKLOADS_H_
