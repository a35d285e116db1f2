// What the kernels of a sparse product hand to each other. They run in four steps:
//
//   index.cu      checks and sorts the blocks, and arranges their values
//   pattern.cu    finds the blocks of C, and counts the products of each
//   products.cu   lists those products for the kernel of kernels/multiply, or goes dense
//   output.cu     filters C, and packs it by owner
//
// The host checks no block. It waits only to learn how much memory the next step needs.

#ifndef RANKMUX_KERNELS_SPARSE_GPU_RECORDS_H_
#define RANKMUX_KERNELS_SPARSE_GPU_RECORDS_H_

#include <array>
#include <cstdint>

#include "kernels/gpu/algorithms.h"
#include "kernels/gpu/runtime.h"
#include "kernels/multiply/gpu/workspace.h"
#include "kernels/sparse/engine.h"
#include "kernels/sparse/rules.h"

namespace rankmux::sparse::gpu {

using namespace rankmux::gpu;  // NOLINT(google-build-using-namespace): the kernels' language.

// What the host waits for between the steps.
struct Totals {
  uint32_t refused;  // Nonzero if a block is bad. Nothing is computed then.
  uint32_t skipped;  // Nonzero if a block of C has lost a product to its threshold.

  // Of the new C before the filter. The work is that of multiply's Divide.
  uint64_t blocks, values, terms, work;
};

struct DeviceAxis {
  const int32_t* sizes;
  const int32_t* owners;  // Null for zeros.
  int32_t count;
};

// One of the three matrices as it has come.
struct DeviceMatrix {
  DeviceAxis rows, columns;  // As it is stored.
  Symmetry symmetry;
  int32_t first_block;   // In Index::blocks.
  const double* values;  // Null if they are not read.
  uint64_t num_values;

  // For A and B: the values in the form of OperandRules, and then as many for the mirror images.
  double* arranged;
};

// Where a part lies in Index::blocks, and how many values it has.
struct DevicePart {
  int32_t first_block, end_block;
  uint64_t values;
};

// The ways in which blocks are looked up. Each list has lines, and sorted entries in each line.
enum List : uint8_t { kAByRow, kBByInner, kBByColumn, kOldCByRow, kNumLists };

struct alignas(8) Entry {
  int32_t index;  // Along the line.
  float norm;
};

// The entries of a line that reach within the limits.
struct alignas(8) Line {
  int32_t begin, end;
};

// The blocks that a product reads. A "source" is twice the number of a stored block, plus one for
// its mirror image.
struct Index {
  Rules rules;
  DeviceAxis rows, inner, columns;
  DeviceMatrix a, b, c;
  Totals* totals;

  int32_t num_blocks, num_parts;
  int32_t pieces;       // Warps that move a block of A or B.
  const Block* blocks;  // Those of A, B and C, end to end.
  const DevicePart* parts;
  uint64_t* offsets;  // The values of all blocks before each.
  float* norms;       // By source.

  // All lists are sorted at once. A key has the line, counted through all lists, above index_bits.
  // Slots without a block get the line past the last.
  std::array<int32_t, kNumLists + 1> first_line, first_slot;
  int32_t index_bits;
  WideKeys unsorted, sorted;  // With sources.

  Line* lines;
  Entry* entries;
  const double** values;      // By entry: arranged, or for C the old ones.
  const int32_t* row_counts;  // Null, or those of the Panel.
  const int32_t* unwanted;    // Null, or those of the Owners.
  int32_t owner_columns;
};

// The blocks of the new C before the filter, in the order of their computed places. Each has its
// values as it will be stored.
struct Pattern {
  int32_t count;
  int32_t pieces;  // Warps that move a block.
  uint64_t* row_starts;
  Block* places;
  const double** old;  // Null for a block that starts with zeros.
  int32_t* columns;    // The sum of k over its products.

  // At first the terms and the values that each block has. Prefix sums then turn them into starts.
  uint64_t *term_starts, *value_starts;
  double* values;
};

// A product whose blocks are spread out in dense matrices: A is rows x inner, B is columns x inner.
struct DenseProduct {
  const int32_t *row_starts, *inner_starts, *column_starts;  // Negative for unused blocks.
  int32_t rows, inner, columns;
  double *a, *b, *c;
};

// The blocks of a pattern whose first term is in [first_term, end_term).
struct TermSlab {
  uint64_t first_term, end_term;
  uint64_t total_work;
  multiply::gpu::Term* terms;
};

// What the filter keeps of a pattern, by share and then by stored place.
struct Output {
  int32_t num_shares;
  int32_t place_bits;  // Of a row or column in a key. Zero if the order of the pattern will do.
  WideKeys unsorted, sorted;
  uint64_t* offsets;
  Share* shares;
  Block* blocks;
  double* values;
};

// index.cu
void LaunchSorting(Stream& stream, Arena& scratch, const Index& index);
void LaunchArranging(Stream& stream, const Index& index);  // The first to read values.
void LaunchEntries(Stream& stream, const Index& index);    // If rules.skips, only after that.

// pattern.cu
void LaunchCounting(Stream& stream, const Index& index, const Pattern& pattern);
void LaunchListing(Stream& stream, Arena& scratch, const Index& index, const Pattern& pattern);

// products.cu. LaunchStart writes the scaled old C, to which the other two add the products.
void LaunchStart(Stream& stream, Arena& scratch, const Index& index, const Pattern& pattern);
void LaunchSlab(Stream& stream, const Index& index, const Pattern& pattern, const TermSlab& slab,
                const multiply::gpu::Workspace& workspace, int multiprocessors);
void LaunchDense(Stream& stream, const Index& index, const Pattern& pattern,
                 const DenseProduct& dense, const multiply::gpu::Workspace& workspace,
                 multiply::gpu::Term* term, int multiprocessors);

// output.cu
void LaunchOutput(Stream& stream, Arena& scratch, const Index& index, const Pattern& pattern,
                  const Output& output);

}  // namespace rankmux::sparse::gpu

#endif  // RANKMUX_KERNELS_SPARSE_GPU_RECORDS_H_
