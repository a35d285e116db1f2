#include "kernels/sparse/validation.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/status.h"
#include "kernels/sparse/rules.h"

namespace rankmux::sparse {
namespace {

absl::Status CheckAxis(const char* name, const Axis& axis) {
  if (std::ssize(axis.sizes) > kMaxAxisBlocks) {
    return Invalid("%s has %d sizes, and the limit is %d", name, axis.sizes.size(), kMaxAxisBlocks);
  }
  int64_t elements = 0;
  for (size_t i = 0; i < axis.sizes.size(); ++i) {
    if (axis.sizes[i] < 0 || axis.sizes[i] > kMaxBlockSize)
      return Invalid("%s: size %d is %d, outside 0..%d", name, i, axis.sizes[i], kMaxBlockSize);
    elements += axis.sizes[i];
  }
  if (elements > kMaxAxisElements) {
    return Invalid("%s: the sizes add up to %d, and the limit is %d", name, elements,
                   kMaxAxisElements);
  }
  const int64_t end = axis.end.value_or(elements);
  if ((axis.begin != 0 || axis.end) && (axis.begin < 0 || axis.begin >= end || end > elements)) {
    return Invalid("%s: the limits %d to %d are no range within its %d elements", name, axis.begin,
                   end, elements);
  }
  return absl::OkStatus();
}

absl::Status CheckMatrix(const char* name, const Matrix& matrix, const Axis& rows,
                         const Axis& columns) {
  if (matrix.symmetry != Symmetry::kNone && !std::ranges::equal(rows.sizes, columns.sizes))
    return Invalid("%s has a symmetry, but its rows and columns have different sizes", name);
  if (matrix.num_blocks() > kMaxBlocks)
    return Invalid("%s has %d blocks, and the limit is %d", name, matrix.num_blocks(), kMaxBlocks);
  return absl::OkStatus();
}

absl::Status CheckOwners(const char* name, std::span<const int32_t> owners, int limit,
                         const Axis& axis) {
  if (!owners.empty() && owners.size() != axis.sizes.size())
    return Invalid("%s has %d elements, for %d sizes", name, owners.size(), axis.sizes.size());
  for (size_t i = 0; i < owners.size(); ++i) {
    if (owners[i] < 0 || owners[i] >= limit)
      return Invalid("%s: element %d is %d, outside 0..%d", name, i, owners[i], limit - 1);
  }
  return absl::OkStatus();
}

absl::Status CheckPanel(const Panel& panel, const Axis& rows) {
  if (panel.begin < 0 || panel.end <= panel.begin)
    return Invalid("panel: the blocks %d to %d are no range", panel.begin, panel.end);
  if (!panel.row_counts.empty() && panel.row_counts.size() != rows.sizes.size())
    return Invalid("panel: row_counts has %d elements, for %d rows", panel.row_counts.size(),
                   rows.sizes.size());
  return absl::OkStatus();
}

// One of a product's matrices, as it is stored.
struct StoredMatrix {
  const char* name;
  const Matrix& matrix;
  std::span<const int32_t> row_sizes, column_sizes;
  bool has_values = true;
};

StoredMatrix AsStored(const char* name, const Matrix& matrix, const Axis& rows,
                      const Axis& columns) {
  if (matrix.transposed) return {name, matrix, columns.sizes, rows.sizes};
  return {name, matrix, rows.sizes, columns.sizes};
}

absl::Status AppendPart(const StoredMatrix& stored, size_t number, std::vector<HostBlock>& blocks) {
  const Part& part = stored.matrix.parts[number];
  const std::string name = stored.matrix.parts.size() > 1
                               ? absl::StrFormat("part %d of %s", number, stored.name)
                               : stored.name;
  uint64_t offset = 0;
  for (size_t i = 0; i < part.blocks.size(); ++i) {
    const volatile Block& shared = part.blocks[i];
    const Block place = {shared.row, shared.column};
    if (place.row < 0 || place.row >= std::ssize(stored.row_sizes) || place.column < 0 ||
        place.column >= std::ssize(stored.column_sizes)) {
      return Invalid("%s: block %d is at (%d, %d), outside its %d x %d blocks", name, i, place.row,
                     place.column, stored.row_sizes.size(), stored.column_sizes.size());
    }
    if (stored.matrix.symmetry != Symmetry::kNone && place.row > place.column) {
      return Invalid("%s: block %d is at (%d, %d), below the diagonal of a matrix with a symmetry",
                     name, i, place.row, place.column);
    }
    const bool has_values = stored.has_values && offset < part.values.size();
    blocks.push_back({place, stored.row_sizes[place.row], stored.column_sizes[place.column],
                      has_values ? &part.values[offset] : nullptr});
    offset += blocks.back().size();
  }
  if (!stored.has_values || offset == part.values.size()) return absl::OkStatus();
  return Invalid("%s has %d values, and its blocks need %d", name, part.values.size(), offset);
}

absl::StatusOr<std::vector<HostBlock>> BlocksOf(const StoredMatrix& stored) {
  std::vector<HostBlock> blocks;
  blocks.reserve(stored.matrix.num_blocks());
  for (size_t part = 0; part < stored.matrix.parts.size(); ++part)
    RETURN_IF_ERROR(AppendPart(stored, part, blocks));
  std::ranges::sort(blocks, {}, &HostBlock::place);
  const auto twice = std::ranges::adjacent_find(blocks, {}, &HostBlock::place);
  if (twice == blocks.end()) return blocks;
  return Invalid("%s: the block at (%d, %d) comes twice", stored.name, twice->place.row,
                 twice->place.column);
}

}  // namespace

absl::Status CheckShape(const Product& product) {
  RETURN_IF_ERROR(CheckAxis("rows", product.rows));
  RETURN_IF_ERROR(CheckAxis("inner", product.inner));
  RETURN_IF_ERROR(CheckAxis("columns", product.columns));
  RETURN_IF_ERROR(CheckMatrix("a", product.a, product.rows, product.inner));
  RETURN_IF_ERROR(CheckMatrix("b", product.b, product.inner, product.columns));
  RETURN_IF_ERROR(CheckMatrix("c", product.c, product.rows, product.columns));
  if (product.c.transposed) return Invalid("c cannot be transposed");
  if (const double eps = product.filter_eps.value_or(0); !std::isfinite(eps) || eps < 0)
    return Invalid("filter_eps is %g, and must be finite and not negative", eps);
  const Owners& owners = product.owners;
  if (owners.rows < 1 || owners.columns < 1 || int64_t{owners.rows} * owners.columns > kMaxShares) {
    return Invalid("the owners form a grid of %d x %d, and there must be 1..%d", owners.rows,
                   owners.columns, kMaxShares);
  }
  if (!owners.unwanted.empty() && std::ssize(owners.unwanted) != owners.num_shares())
    return Invalid("unwanted has %d flags, for %d shares", owners.unwanted.size(),
                   owners.num_shares());
  RETURN_IF_ERROR(CheckPanel(product.panel, product.rows));
  RETURN_IF_ERROR(CheckOwners("row_owners", owners.of_row, owners.rows, product.rows));
  return CheckOwners("column_owners", owners.of_column, owners.columns, product.columns);
}

absl::StatusOr<CheckedBlocks> CheckBlocks(const Product& product) {
  CheckedBlocks blocks;
  ASSIGN_OR_RETURN(blocks.a, BlocksOf(AsStored("a", product.a, product.rows, product.inner)));
  ASSIGN_OR_RETURN(blocks.b, BlocksOf(AsStored("b", product.b, product.inner, product.columns)));
  if (const Rules rules = Rules::Of(product); rules.keeps_old_c) {
    ASSIGN_OR_RETURN(blocks.c, BlocksOf({"c", product.c, product.rows.sizes, product.columns.sizes,
                                         rules.reads_old_c}));
  }
  return blocks;
}

}  // namespace rankmux::sparse
