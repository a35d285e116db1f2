// A product of block-sparse matrices, and its limits. docs/sparse.md defines what is computed.

#ifndef RANKMUX_KERNELS_SPARSE_PRODUCT_H_
#define RANKMUX_KERNELS_SPARSE_PRODUCT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace rankmux::sparse {

inline constexpr int32_t kMaxBlockSize = 1 << 15;     // Rows or columns of one block.
inline constexpr int64_t kMaxAxisBlocks = 1 << 26;    // Block rows or block columns of a matrix.
inline constexpr int64_t kMaxAxisElements = 1 << 30;  // Rows or columns of a matrix.
inline constexpr int64_t kMaxBlocks = 1 << 28;        // Stored in one matrix.
inline constexpr int kMaxShares = 1024;

// A block's place in its matrix.
struct Block {
  int32_t row, column;

  auto operator<=>(const Block&) const = default;
};

// Some blocks of a matrix, in any order, such as those of one rank. Their values lie end to end,
// each block column by column. They are unchecked, and their owner may change them at any time.
struct Part {
  std::span<const Block> blocks;
  std::span<const double> values;
};

// A matrix with a symmetry stores only the blocks with row <= column.
enum class Symmetry : uint8_t { kNone, kSymmetric, kAntisymmetric };

struct Matrix {
  int64_t num_blocks() const {
    int64_t sum = 0;
    for (const Part& part : parts) sum += std::ssize(part.blocks);
    return sum;
  }

  std::vector<Part> parts;
  Symmetry symmetry = Symmetry::kNone;
  bool transposed = false;  // Whether the product takes its transpose. Never for C.
};

// One of a product's three dimensions.
struct Axis {
  std::span<const int32_t> sizes;  // Of its blocks.

  // The product takes only the elements [begin, end).
  int64_t begin = 0;
  std::optional<int64_t> end;
};

// How C is dealt out: block (i, j) belongs to share of_row[i] * columns + of_column[j]. An empty
// list stands for zeros.
struct Owners {
  int num_shares() const { return rows * columns; }
  bool IsWanted(int share) const { return unwanted.empty() || unwanted[share] == 0; }
  int ShareOf(Block block) const {
    return (of_row.empty() ? 0 : of_row[block.row]) * columns +
           (of_column.empty() ? 0 : of_column[block.column]);
  }

  int rows = 1, columns = 1;
  std::span<const int32_t> of_row, of_column;
  std::span<const int32_t> unwanted;  // Empty, or a flag for each share: no product is done for it.
};

// One of the pieces in which a product may be done. Each adds to the result of the one before.
struct Panel {
  int32_t begin = 0, end = INT32_MAX;  // Only these blocks of the inner axis count.
  bool has_more = false;               // If so, the result is not filtered.

  // For the thresholds: how many blocks each row of op(A) has in the whole product. If it is empty,
  // those in this panel are counted.
  std::span<const int32_t> row_counts;
};

// Whose product to reproduce, where the libraries differ; see rules.h.
enum class Library : uint8_t { kDbcsr, kDbm, kDbmBefore2024Point2 };

// C = alpha op(A) op(B) + beta C.
struct Product {
  Axis rows, inner, columns;
  Matrix a, b, c;
  double alpha = 1, beta = 0;
  bool retain_sparsity = false;
  std::optional<double> filter_eps;
  Library library = Library::kDbcsr;
  Owners owners;
  Panel panel;
};

}  // namespace rankmux::sparse

#endif  // RANKMUX_KERNELS_SPARSE_PRODUCT_H_
