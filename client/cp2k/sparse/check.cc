#include "client/cp2k/sparse/check.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace rankmux::cp2k::sparse {
namespace {

constexpr double kTolerance = 1e-11;  // Of the largest value that went into the sums or came out.

double LargestOf(const LocalBlocks& blocks) {
  double largest = 0;
  for (size_t i = 0; i < blocks.size(); ++i)
    largest = std::max(largest, cp2k::LargestOf(blocks.values(i)));
  return largest;
}

// What one rank has found.
struct Findings {
  double largest_a, largest_b, largest_c;
  double difference;
  int32_t has_other_blocks, has_other_flops;
};

// A block that one side lacks counts as zeros there.
void CompareBlocks(const NewBlocks& ours, const LocalBlocks& theirs, Findings& findings) {
  std::vector<bool> is_matched(ours.size() + 1);
  const auto note_lone = [&](std::span<const double> values) {
    findings.difference = std::max(findings.difference, cp2k::LargestOf(values));
    if (!values.empty()) findings.has_other_blocks = 1;
  };
  for (size_t i = 0, found = 0; i < theirs.size(); ++i, ++found) {
    found = ours.Find(theirs.places[i], found);
    is_matched[found] = true;
    if (found == ours.size()) {
      note_lone(theirs.values(i));
    } else {
      findings.difference =
          std::max(findings.difference, LargestDifference(ours.values(found), theirs.values(i)));
    }
  }
  for (size_t i = 0; i < ours.size(); ++i) {
    if (!is_matched[i]) note_lone(ours.values(i));
  }
}

// How many leading blocks of an axis a made-up matrix uses.
int CornerOf(std::span<const int32_t> sizes) {
  constexpr int kMostBlocks = 8, kMostElements = 512;
  int blocks = 0;
  for (int elements = 0;
       blocks < std::min<int64_t>(kMostBlocks, std::ssize(sizes)) && elements < kMostElements;)
    elements += sizes[blocks++];
  return blocks;
}

bool Owns(const Matrix& matrix, int row, int column) {
  if (matrix.symmetry != RANKMUX_GENERAL && (row + column) % 2 != 0) std::swap(row, column);
  return matrix.rows.owners[row] == matrix.rows.own &&
         matrix.columns.owners[column] == matrix.columns.own;
}

// Two blocks in three are there. With a filter, some are so small that their products are skipped.
std::unique_ptr<Matrix> MakeUp(const Matrix& real, int seed, double eps) {
  std::unique_ptr<Matrix> matrix = real.NewEmptyLike();
  std::vector<rankmux_block> places;
  for (int row = 0; row < CornerOf(real.row_sizes); ++row) {
    for (int column = real.symmetry != RANKMUX_GENERAL ? row : 0;
         column < CornerOf(real.column_sizes); ++column) {
      if ((row + seed * column) % 3 != 2 && Owns(real, row, column))
        places.push_back({row, column});
    }
  }
  std::vector<int32_t> scratch(2 * places.size());
  matrix->Reserve(places, scratch);
  LocalBlocks blocks;
  ListBlocks(*matrix, blocks);
  for (size_t i = 0; i < blocks.size(); ++i) {
    const auto [row, column] = blocks.places[i];
    const double scale = eps > 0 && (2 * row + column + seed) % 4 == 1 ? 1e-4 * eps : 1;
    const auto value = [&](size_t x, size_t y) {
      return scale *
             std::sin(static_cast<double>(seed + 3 * row + 5 * column + 7 * x + 11 * y * (x + 1)));
    };
    const size_t rows = real.row_sizes[row];
    const double sign = row != column || real.symmetry == RANKMUX_GENERAL ? 0
                        : real.symmetry == RANKMUX_SYMMETRIC              ? 1
                                                                          : -1;
    for (size_t at = 0; at < blocks.values(i).size(); ++at)
      blocks.data[i][at] = value(at % rows, at / rows) + sign * value(at / rows, at % rows);
  }
  return matrix;
}

}  // namespace

uint32_t ConfigurationOf(const Call& call) {
  const rankmux_sparse_desc& options = call.options;
  uint32_t code = (options.a.symmetry * 3 + options.b.symmetry) * 3 + options.c.symmetry;
  for (const bool flag : {options.a.transposed != 0, options.b.transposed != 0,
                          options.retain_sparsity != 0, options.beta != 0, call.has_filter,
                          IsCut(options.rows), IsCut(options.inner), IsCut(options.columns)}) {
    code = 2 * code + (flag ? 1 : 0);
  }
  return code;
}

Comparison RepeatAndCompare(const Call& call, const Operands& operands, const RemoteResult& ours,
                            int64_t& flops) {
  Findings own = {LargestOf(operands.a), LargestOf(call.BlocksOfB(operands)),
                  call.reads_c() ? std::abs(call.options.beta) * LargestOf(operands.c) : 0};
  flops = call.run_original(*call.a, *call.b, *call.c);
  LocalBlocks theirs;
  if (!ListBlocks(*call.c, theirs)) own.difference = INFINITY;
  if (own.difference == 0) CompareBlocks(ours.blocks, theirs, own);
  own.largest_c = std::max(own.largest_c, own.difference < INFINITY ? LargestOf(theirs) : 0);
  own.has_other_flops = call.flop_count != FlopCount::kNotAsked && flops != ours.flops;

  Findings all = {};
  for (const Findings& rank : call.communicator.AllGather(own)) {
    all = {
        std::max(all.largest_a, rank.largest_a),      std::max(all.largest_b, rank.largest_b),
        std::max(all.largest_c, rank.largest_c),      std::max(all.difference, rank.difference),
        all.has_other_blocks | rank.has_other_blocks, all.has_other_flops | rank.has_other_flops};
  }
  // With a filter, a tie can tip either way. That changes a block by up to eps, the pattern, and
  // the flops.
  const double eps = call.options.filter_eps;
  const double scale =
      std::max(all.largest_c, std::abs(call.options.alpha) * all.largest_a * all.largest_b);
  return {all.difference / std::max(1.0, scale),
          all.difference > kTolerance * scale + eps ||
              (eps == 0 && (all.has_other_blocks | all.has_other_flops) != 0)};
}

MadeUpCall::MadeUpCall(const Call& real)
    : a_(MakeUp(*real.a, 1, real.options.filter_eps)),
      b_(MakeUp(*real.b, 2, real.options.filter_eps)),
      c_(MakeUp(*real.c, 4, real.options.filter_eps)),
      call_(real) {
  call_.a = a_.get();
  call_.b = b_.get();
  call_.c = c_.get();
}

}  // namespace rankmux::cp2k::sparse
