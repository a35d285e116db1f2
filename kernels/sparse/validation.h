#ifndef RANKMUX_KERNELS_SPARSE_VALIDATION_H_
#define RANKMUX_KERNELS_SPARSE_VALIDATION_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/sparse/product.h"

namespace rankmux::sparse {

// Checks all but the contents of the parts.
absl::Status CheckShape(const Product& product);

// A block in host memory.
struct HostBlock {
  Block place;
  int32_t rows, columns;
  const double* values;  // Null stands for zeros, as in an old C whose values are not read.

  int64_t size() const { return int64_t{rows} * columns; }
};

// The blocks that a product reads, sorted by their places.
struct CheckedBlocks {
  std::vector<HostBlock> a, b, c;
};

// Reads each block's place once, and checks it. The values stay where they are.
// REQUIRES: CheckShape(product) is OK.
absl::StatusOr<CheckedBlocks> CheckBlocks(const Product& product);

}  // namespace rankmux::sparse

#endif  // RANKMUX_KERNELS_SPARSE_VALIDATION_H_
