#include "kernels/sparse/slabs.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/in_parallel.h"
#include "base/status.h"
#include "kernels/backend/shortage.h"
#include "kernels/sparse/host_operand.h"

namespace rankmux::sparse {
namespace {

// The least device memory for a block: two copies of its values, and its part of the index.
uint64_t DeviceBytesOf(const HostBlock& block) { return 2 * block.size() * sizeof(double) + 96; }

enum class Cut : uint8_t { kRows, kColumns, kInner };

// The indices that occur along one axis.
struct Extent {
  void Include(int32_t index) {
    least = std::min(least, index);
    most = std::max(most, index);
  }
  bool can_be_cut() const { return least < most; }
  bool IsInFirstHalf(int32_t index) const { return index <= least + (most - least) / 2; }

  double Elements(const Axis& axis) const {
    double sum = 0;
    for (int32_t i = least; i <= most; ++i) sum += axis.sizes[i];
    return sum;
  }

  int32_t least = INT32_MAX, most = -1;
};

// The blocks of one piece of the product. Those of C are in any order.
struct Piece {
  std::vector<OperandBlock> a, b;
  std::vector<HostBlock> c;
  Rules rules;
};

struct Measures {
  explicit Measures(const Piece& piece) {
    for (const OperandBlock& block : piece.a) {
      rows.Include(block.at.line);
      inner.Include(block.at.inner);
      a_bytes += DeviceBytesOf(*block.stored);
    }
    for (const OperandBlock& block : piece.b) {
      columns.Include(block.at.line);
      inner.Include(block.at.inner);
      b_bytes += DeviceBytesOf(*block.stored);
    }
    for (const HostBlock& block : piece.c) {
      rows.Include(piece.rules.Computed(block.place).row);
      columns.Include(piece.rules.Computed(block.place).column);
      c_bytes += DeviceBytesOf(block);
    }
  }

  uint64_t bytes() const { return a_bytes + b_bytes + c_bytes; }

  // The matrix that a cut does not halve is sent with both halves. For the inner dimension that is
  // C, so this cut is preferred only if even a full C is small.
  std::optional<Cut> BestCut(const Product& product) const {
    const double full_c =
        2 * sizeof(double) * rows.Elements(product.rows) * columns.Elements(product.columns);
    if (inner.can_be_cut() && 4 * full_c < static_cast<double>(a_bytes + b_bytes))
      return Cut::kInner;
    if (rows.can_be_cut() && (a_bytes >= b_bytes || !columns.can_be_cut())) return Cut::kRows;
    if (columns.can_be_cut()) return Cut::kColumns;
    return inner.can_be_cut() ? std::optional(Cut::kInner) : std::nullopt;
  }

  Extent rows, inner, columns;
  uint64_t a_bytes = 0, b_bytes = 0, c_bytes = 0;
};

// A copy of some blocks, end to end.
struct Packed {
  // write(i, values) writes those of block i.
  template <class Write>
  absl::Status Fill(Write write) {
    RETURN_IF_ERROR(CheckRoomForDoubles(offsets.back()));
    values.resize(offsets.back());
    InParallel(std::ssize(blocks), values.size() * sizeof(double), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) write(i, values.data() + offsets[i]);
    });
    return absl::OkStatus();
  }

  void Add(Block place, int64_t size) {
    blocks.push_back(place);
    offsets.push_back(offsets.back() + size);
  }

  Part part() const { return {blocks, values}; }

  std::vector<Block> blocks;
  std::vector<int64_t> offsets = {0};
  BulkVector<double> values;
};

absl::StatusOr<Packed> Pack(const std::vector<OperandBlock>& blocks, const OperandRules& operand,
                            const Window& inner) {
  Packed packed;
  for (const OperandBlock& block : blocks)
    packed.Add({block.at.line, block.at.inner}, block.stored->size());
  RETURN_IF_ERROR(
      packed.Fill([&](int64_t i, double* to) { Arrange(blocks[i], operand, inner, to); }));
  return packed;
}

absl::StatusOr<Packed> Pack(const std::vector<HostBlock>& blocks, bool with_values) {
  Packed packed;
  for (const HostBlock& block : blocks) packed.Add(block.place, block.size());
  if (!with_values) return packed;
  RETURN_IF_ERROR(packed.Fill(
      [&](int64_t i, double* to) { std::copy_n(blocks[i].values, blocks[i].size(), to); }));
  return packed;
}

class Cutter {
 public:
  Cutter(const Product& product, uint64_t room, const MultiplySlab& multiply)
      : product_(product),
        room_(room),
        multiply_(multiply),
        row_counts_(product.rows.sizes.size()) {}

  absl::StatusOr<HostResult> Run() {
    ASSIGN_OR_RETURN(const CheckedBlocks stored, CheckBlocks(product_));
    const Rules rules = Rules::Of(product_);
    const Piece whole = {Expand(stored.a, rules.a, rules.inner),
                         Expand(stored.b, rules.b, rules.inner), stored.c, rules};
    for (const OperandBlock& block : whole.a) ++row_counts_[block.at.line];
    ASSIGN_OR_RETURN(HostResult result, Solve(whole));
    result.Sort();
    return result;
  }

 private:
  absl::StatusOr<HostResult> Solve(const Piece& piece) {
    const Measures measures(piece);
    const std::optional<Cut> cut = measures.BestCut(product_);
    if (!cut || measures.bytes() <= room_) {
      absl::StatusOr<HostResult> result = Multiply(piece);
      if (!cut || !Shortage::Of(result.status())) return result;
      room_ = measures.bytes() - measures.bytes() / 8;  // Others of this size would fail too.
    }
    return cut == Cut::kInner ? SolveInTurn(piece, measures.inner)
                              : SolveApart(piece, *cut, measures);
  }

  absl::StatusOr<HostResult> SolveApart(const Piece& piece, Cut cut, const Measures& measures) {
    const bool by_rows = cut == Cut::kRows;
    const Extent& extent = by_rows ? measures.rows : measures.columns;
    HostResult result(product_.owners.num_shares());
    for (const bool is_first : {true, false}) {
      Piece half = piece;
      std::erase_if(by_rows ? half.a : half.b, [&](const OperandBlock& block) {
        return extent.IsInFirstHalf(block.at.line) != is_first;
      });
      std::erase_if(half.c, [&](const HostBlock& block) {
        const Block computed = piece.rules.Computed(block.place);
        return extent.IsInFirstHalf(by_rows ? computed.row : computed.column) != is_first;
      });
      ASSIGN_OR_RETURN(HostResult part, Solve(half));
      result.Absorb(std::move(part));
    }
    return result;
  }

  // The second half adds to the unfiltered result of the first.
  absl::StatusOr<HostResult> SolveInTurn(const Piece& piece, const Extent& inner) {
    const auto half_of = [&](bool is_first) {
      Piece half = piece;
      for (auto* operand : {&half.a, &half.b}) {
        std::erase_if(*operand, [&](const OperandBlock& block) {
          return inner.IsInFirstHalf(block.at.inner) != is_first;
        });
      }
      return half;
    };
    Piece half = half_of(true);
    half.rules.filter = Filter::kNone;
    ASSIGN_OR_RETURN(const HostResult first, Solve(half));

    half = half_of(false);
    half.rules.beta = 1;
    half.rules.keeps_old_c = half.rules.reads_old_c = true;
    half.c.clear();
    for (int share = 0; share < std::ssize(first.shares); ++share)
      std::ranges::copy(first.blocks(share), std::back_inserter(half.c));
    ASSIGN_OR_RETURN(HostResult result, Solve(half));
    for (size_t share = 0; share < first.shares.size(); ++share)
      result.shares[share].flops += first.shares[share].flops;
    return result;
  }

  absl::StatusOr<HostResult> Multiply(const Piece& piece) const {
    Rules rules = piece.rules;
    ASSIGN_OR_RETURN(const Packed a, Pack(piece.a, rules.a, rules.inner));
    ASSIGN_OR_RETURN(const Packed b, Pack(piece.b, rules.b, rules.inner));
    ASSIGN_OR_RETURN(const Packed c, Pack(piece.c, rules.reads_old_c));
    Product product = product_;
    product.a = {{a.part()}};
    product.b = {.parts = {b.part()}, .transposed = true};
    product.c.parts = {c.part()};
    rules.a.symmetry = rules.b.symmetry = Symmetry::kNone;
    rules.a.flips = rules.b.flips = false;
    if (product.panel.row_counts.empty()) product.panel.row_counts = row_counts_;
    return multiply_({product, rules});
  }

  const Product& product_;
  uint64_t room_;
  const MultiplySlab& multiply_;
  std::vector<int32_t> row_counts_;
};

}  // namespace

absl::StatusOr<HostResult> MultiplyInSlabs(const Product& product, uint64_t room,
                                           const MultiplySlab& multiply) {
  return Cutter(product, room, multiply).Run();
}

}  // namespace rankmux::sparse
