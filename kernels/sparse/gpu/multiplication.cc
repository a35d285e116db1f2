// Allocates and queues the steps of records.h.

#include "kernels/sparse/gpu/multiplication.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/status.h"
#include "kernels/gpu/packed_upload.h"
#include "kernels/sparse/gpu/records.h"
#include "kernels/sparse/gpu/tuning.h"

namespace rankmux::sparse::gpu {
namespace {

// Past these, counts would overflow. No device has the memory anyway.
constexpr uint64_t kMaxResultBlocks = uint64_t{1} << 30, kMaxResultValues = uint64_t{1} << 40;

bool HasSameValues(const Matrix& a, const Matrix& b) {
  return std::ranges::equal(a.parts, b.parts, [](const Part& one, const Part& other) {
    return one.values.data() == other.values.data() && one.values.size() == other.values.size();
  });
}

// An axis of the dense matrices. It leaves out the blocks that no product needs.
struct DenseAxis {
  template <class IsNeeded>
  DenseAxis(const Axis& axis, IsNeeded is_needed) : starts(axis.sizes.size(), -1) {
    for (int32_t i = 0; i < std::ssize(starts); ++i) {
      if (is_needed(i)) starts[i] = std::exchange(elements, elements + axis.sizes[i]);
    }
  }

  std::vector<int32_t> starts;
  int32_t elements = 0;
};

// Rows, inner and columns.
std::array<DenseAxis, 3> DenseAxesOf(const Product& product, const Window& inner) {
  const Owners& owners = product.owners;
  std::vector<bool> has_row(owners.rows), has_column(owners.columns);
  for (int share = 0; share < owners.num_shares(); ++share) {
    if (owners.IsWanted(share))
      has_row[share / owners.columns] = has_column[share % owners.columns] = true;
  }
  const auto owned_by = [](std::span<const int32_t> of_line, const std::vector<bool>& wanted) {
    return [of_line, &wanted](int line) { return wanted[of_line.empty() ? 0 : of_line[line]]; };
  };
  return {{{product.rows, owned_by(owners.of_row, has_row)},
           {product.inner, [&](int block) { return inner.Reaches(block); }},
           {product.columns, owned_by(owners.of_column, has_column)}}};
}

int32_t PiecesFor(uint64_t values, uint64_t blocks) {
  return static_cast<int32_t>(std::clamp<uint64_t>(
      values / std::max<uint64_t>(blocks, 1) / kValuesPerPiece, 1, kMostPieces));
}

size_t ChunkBytesFor(const Product& product) {
  uint64_t bytes = 0;
  for (const Matrix* operand : {&product.a, &product.b}) {
    for (const Part& part : operand->parts) bytes += part.values.size_bytes();
  }
  return std::clamp(4 * bytes, kLeastChunkBytes, kMostChunkBytes);
}

class Multiplication {
 public:
  Multiplication(const Slab& slab, const DeviceResult* old_c, Resources& resources)
      : product_(slab.product),
        old_c_(old_c),
        resources_(resources),
        memory_(ChunkBytesFor(product_)),
        index_{.rules = slab.rules} {}
  Multiplication(const Multiplication&) = delete;
  Multiplication& operator=(const Multiplication&) = delete;

  // After a failure, work may still be using this object's memory.
  ~Multiplication() {
    stream_.Join(resources_.bus);
    resources_.bus.Synchronize().IgnoreError();
    stream_.Synchronize().IgnoreError();
  }

  absl::StatusOr<std::unique_ptr<DeviceResult>> Run() {
    UploadLists();
    UploadValues();
    SortBlocks();
    if (index_.rules.skips) ArrangeValues();
    LaunchEntries(stream_, index_);
    LaunchCounting(stream_, index_, pattern_);
    RETURN_IF_ERROR(AwaitTotals());
    if (totals_.refused != 0) return Invalid("a block is bad");
    if (totals_.blocks > kMaxResultBlocks)
      return NoRoomFor(totals_.blocks * sizeof(multiply::gpu::Item));
    result_->shares.resize(product_.owners.num_shares());
    if (totals_.blocks == 0) return std::move(result_);

    ListBlocks();
    RETURN_IF_ERROR(AwaitTotals());
    if (totals_.values > kMaxResultValues) return NoRoomFor(kMaxResultValues * sizeof(double));
    if (!index_.rules.skips) ArrangeValues();
    pattern_.pieces = PiecesFor(totals_.values, totals_.blocks);
    Allocate(pattern_.values, totals_.values);
    LaunchStart(stream_, memory_, index_, pattern_);
    const std::array axes = DenseAxesOf(product_, index_.rules.inner);
    if (totals_.terms > 0) IsFasterDense(axes) ? MultiplyDense(axes) : MultiplySparse();
    PackResult();
    RETURN_IF_ERROR(stream_.Synchronize());
    return std::move(result_);
  }

 private:
  absl::Status AwaitTotals() {
    stream_.Download(&totals_, index_.totals, 1);
    resources_.heartbeat.Beat();
    return stream_.Synchronize();
  }

  template <class T>
  void Allocate(T*& array, size_t count) {
    array = memory_.Allocate<T>(stream_, count);
  }
  void Allocate(WideKeys& pairs, size_t count) {
    Allocate(pairs.keys, count);
    Allocate(pairs.values, count);
  }

  // All of the product but its values.
  void UploadLists() {
    const Matrix none, &old_c = index_.rules.keeps_old_c ? product_.c : none;
    std::vector<std::span<const Block>> blocks;
    std::vector<DevicePart> parts;
    const auto add = [&](const Matrix& matrix, bool has_values) {
      DeviceMatrix described = {.symmetry = matrix.symmetry, .first_block = index_.num_blocks};
      for (const Part& part : matrix.parts) {
        const int32_t first = index_.num_blocks;
        index_.num_blocks += static_cast<int32_t>(part.blocks.size());
        blocks.push_back(part.blocks);
        if (!has_values) continue;
        parts.push_back({first, index_.num_blocks, part.values.size()});
        described.num_values += part.values.size();
      }
      return described;
    };
    index_.a = add(product_.a, true);
    index_.b = add(product_.b, true);
    index_.c = add(old_c, index_.rules.reads_old_c);
    if (old_c_ != nullptr) blocks.pop_back();
    index_.num_parts = static_cast<int32_t>(parts.size());
    index_.pieces = PiecesFor(index_.a.num_values + index_.b.num_values, index_.c.first_block);

    UploadBlocks(blocks);
    lists_.Add<DevicePart>(index_.parts, parts);
    lists_.Add(index_.row_counts, product_.panel.row_counts);
    lists_.Add(index_.unwanted, product_.owners.unwanted);
    index_.owner_columns = product_.owners.columns;
    AddAxis(index_.rows, product_.rows, product_.owners.of_row);
    AddAxis(index_.inner, product_.inner, {});
    AddAxis(index_.columns, product_.columns, product_.owners.of_column);
    lists_.Send(stream_, memory_);
    SetAxes(index_.a, product_.a, index_.rows, index_.inner);
    SetAxes(index_.b, product_.b, index_.inner, index_.columns);
    SetAxes(index_.c, product_.c, index_.rows, index_.columns);
  }

  void AddAxis(DeviceAxis& described, const Axis& axis, std::span<const int32_t> owners) {
    lists_.Add(described.sizes, axis.sizes);
    lists_.Add(described.owners, owners);
    described.count = static_cast<int32_t>(axis.sizes.size());
  }

  static void SetAxes(DeviceMatrix& described, const Matrix& matrix, const DeviceAxis& rows,
                      const DeviceAxis& columns) {
    described.rows = matrix.transposed ? columns : rows;
    described.columns = matrix.transposed ? rows : columns;
  }

  void UploadBlocks(std::span<const std::span<const Block>> parts) {
    if (index_.num_blocks <= kMostPackedBlocks && old_c_ == nullptr) {
      std::vector<Block> all;
      for (const auto& part : parts) all.insert(all.end(), part.begin(), part.end());
      return lists_.Add<Block>(index_.blocks, all);
    }
    auto* next = memory_.Allocate<Block>(stream_, index_.num_blocks);
    index_.blocks = next;
    if (next == nullptr) return;
    for (const auto& part : parts)
      block_copies_.Add(std::exchange(next, next + part.size()), part.data(), part.size());
    stream_.Upload(block_copies_);
    if (old_c_ != nullptr) stream_.Copy(next, old_c_->blocks, old_c_->total().blocks);
  }

  void UploadValues() {
    const bool is_b_a = HasSameValues(product_.a, product_.b);
    auto* next = values_.Allocate<double>(resources_.bus,
                                          index_.a.num_values + (is_b_a ? 0 : index_.b.num_values) +
                                              (old_c_ != nullptr ? 0 : index_.c.num_values));
    if (old_c_ != nullptr) index_.c.values = old_c_->values;
    if (next == nullptr) return;
    const auto add = [&](const Matrix& matrix, DeviceMatrix& described) {
      if (described.num_values == 0) return;
      described.values = next;
      for (const Part& part : matrix.parts)
        value_copies_.Add(std::exchange(next, next + part.values.size()), part.values.data(),
                          part.values.size());
    };
    add(product_.a, index_.a);
    if (is_b_a) {
      index_.b.values = index_.a.values;
    } else {
      add(product_.b, index_.b);
    }
    if (old_c_ == nullptr) add(product_.c, index_.c);
    resources_.bus.Upload(value_copies_);
  }

  void SortBlocks() {
    const auto images = [](const DeviceMatrix& matrix) {
      return matrix.symmetry != Symmetry::kNone ? 2 : 1;
    };
    const int32_t of_a = index_.b.first_block * images(index_.a);
    const int32_t of_b = (index_.c.first_block - index_.b.first_block) * images(index_.b);
    const std::array slots = {of_a, of_b, of_b, index_.num_blocks - index_.c.first_block};
    const std::array lines = {index_.rows.count, index_.inner.count, index_.columns.count,
                              index_.rows.count};
    std::partial_sum(slots.begin(), slots.end(), index_.first_slot.begin() + 1);
    std::partial_sum(lines.begin(), lines.end(), index_.first_line.begin() + 1);
    index_.index_bits = KeyBits(std::max({1, index_.inner.count, index_.columns.count}));

    Allocate(index_.totals, 1);
    Allocate(index_.offsets, index_.num_blocks + 1);
    Allocate(index_.norms, 2 * index_.c.first_block);
    Allocate(index_.unsorted, index_.first_slot.back());
    Allocate(index_.sorted, index_.first_slot.back());
    Allocate(index_.lines, index_.first_line.back());
    Allocate(index_.entries, index_.first_slot.back());
    Allocate(index_.values, index_.first_slot.back());
    Allocate(pattern_.row_starts, index_.rows.count);
    for (DeviceMatrix* operand : {&index_.a, &index_.b})
      Allocate(operand->arranged, operand->num_values * images(*operand));
    stream_.Zero(index_.totals, 1);
    LaunchSorting(stream_, memory_, index_);
  }

  void ArrangeValues() {
    stream_.Join(resources_.bus);
    LaunchArranging(stream_, index_);
  }

  void ListBlocks() {
    pattern_.count = static_cast<int32_t>(totals_.blocks);
    Allocate(pattern_.places, totals_.blocks);
    Allocate(pattern_.old, totals_.blocks);
    Allocate(pattern_.columns, totals_.blocks);
    Allocate(pattern_.term_starts, totals_.blocks + 1);
    Allocate(pattern_.value_starts, totals_.blocks + 1);
    LaunchListing(stream_, memory_, index_, pattern_);
  }

  // Allocates what the kernel of the products needs, for so many blocks of C and terms.
  multiply::gpu::Term* MakeWorkspace(int32_t blocks, uint64_t num_terms) {
    workspace_ = {.item_capacity = multiply::gpu::kParts + blocks + multiply::gpu::kTileItems,
                  .num_batches = 1,
                  .heartbeat = resources_.heartbeat.counter()};
    Allocate(workspace_.counters, 1);
    Allocate(workspace_.items, workspace_.item_capacity);
    Allocate(workspace_.arrivals, multiply::gpu::kParts);
    Allocate(workspace_.partials, multiply::gpu::kPartialDoubles);
    return memory_.Allocate<multiply::gpu::Term>(stream_, num_terms);
  }

  bool IsFasterDense(const std::array<DenseAxis, 3>& axes) const {
    const double m = axes[0].elements, k = axes[1].elements, n = axes[2].elements;
    if (totals_.skipped != 0 || std::max(m, n) > multiply::kMaxSize) return false;
    const double dense =
        2 * m * n * k / kDenseFlopsPerSecond + (m * k + n * k + m * n) * kSecondsPerDenseValue;
    return dense < static_cast<double>(totals_.work) * kSecondsPerWork +
                       static_cast<double>(totals_.terms) * kSecondsPerTerm;
  }

  // Terms can far outweigh the matrices, so they are listed and multiplied in slabs.
  void MultiplySparse() {
    const uint64_t values = index_.a.num_values + index_.b.num_values + totals_.values;
    const uint64_t each = std::clamp(values / 4, kLeastSlabTerms, kMostSlabTerms);
    TermSlab slab = {
        .total_work = totals_.work,
        .terms = MakeWorkspace(pattern_.count, std::min(totals_.terms, each + index_.inner.count))};
    ExclusiveSum(stream_, memory_, pattern_.term_starts, pattern_.count + 1);
    while (slab.end_term < totals_.terms) {
      slab.first_term = std::exchange(slab.end_term, slab.end_term + each);
      LaunchSlab(stream_, index_, pattern_, slab, workspace_, resources_.multiprocessors);
    }
  }

  void MultiplyDense(const std::array<DenseAxis, 3>& axes) {
    DenseProduct dense = {
        .rows = axes[0].elements, .inner = axes[1].elements, .columns = axes[2].elements};
    starts_.Add<int32_t>(dense.row_starts, axes[0].starts);
    starts_.Add<int32_t>(dense.inner_starts, axes[1].starts);
    starts_.Add<int32_t>(dense.column_starts, axes[2].starts);
    starts_.Send(stream_, memory_);
    const size_t m = dense.rows, k = dense.inner, n = dense.columns;
    Allocate(dense.a, m * k + n * k + m * n);
    if (dense.a == nullptr) return;
    dense.b = dense.a + m * k;
    dense.c = dense.b + n * k;
    stream_.Zero(dense.a, m * k + n * k + m * n);
    multiply::gpu::Term* term = MakeWorkspace(1, 1);
    LaunchDense(stream_, index_, pattern_, dense, workspace_, term, resources_.multiprocessors);
  }

  void PackResult() {
    Output output = {
        .num_shares = product_.owners.num_shares(),
        .place_bits = index_.rules.c_symmetry != Symmetry::kNone ? KeyBits(index_.rows.count) : 0,
        .blocks = result_->memory.Allocate<Block>(stream_, totals_.blocks),
        .values = result_->memory.Allocate<double>(stream_, totals_.values)};
    Allocate(output.unsorted, totals_.blocks);
    Allocate(output.sorted, totals_.blocks);
    Allocate(output.offsets, totals_.blocks);
    Allocate(output.shares, output.num_shares);
    LaunchOutput(stream_, memory_, index_, pattern_, output);
    stream_.Download(result_->shares.data(), output.shares, output.num_shares);
    result_->row_sizes.assign(product_.rows.sizes.begin(), product_.rows.sizes.end());
    result_->column_sizes.assign(product_.columns.sizes.begin(), product_.columns.sizes.end());
    result_->blocks = output.blocks;
    result_->values = output.values;
  }

  const Product& product_;
  const DeviceResult* const old_c_;
  Resources& resources_;
  Stream& stream_ = resources_.kernels;

  // On the host, while copies read or write them.
  PackedUpload lists_, starts_;
  Copies block_copies_, value_copies_;
  Totals totals_ = {};

  Arena memory_, values_;  // For each of the two streams.
  Index index_;
  Pattern pattern_ = {};
  multiply::gpu::Workspace workspace_ = {};
  std::unique_ptr<DeviceResult> result_ = std::make_unique<DeviceResult>();
};

}  // namespace

absl::StatusOr<std::unique_ptr<DeviceResult>> MultiplyOnDevice(const Slab& slab,
                                                               Resources& resources,
                                                               const DeviceResult* old_c) {
  return Multiplication(slab, old_c, resources).Run();
}

}  // namespace rankmux::sparse::gpu
