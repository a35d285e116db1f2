// The definition of a sparse product, rule by rule as docs/sparse.md has them. It shares no
// arithmetic with the other engines, and so does not use rules.h.

#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "base/status.h"
#include "kernels/backend/reference_backend.h"
#include "kernels/sparse/host_result.h"

namespace rankmux::sparse {
namespace {

struct Dense {
  double& at(int x, int y) { return values[int64_t{y} * rows + x]; }
  double at(int x, int y) const { return values[int64_t{y} * rows + x]; }

  Dense Transposed(double sign) const {
    Dense result = {columns, rows};
    for (int y = 0; y < columns; ++y) {
      for (int x = 0; x < rows; ++x) result.at(y, x) = sign * at(x, y);
    }
    return result;
  }

  double Squares(double factor = 1) const {
    double sum = 0;
    for (const double value : values) sum += (factor * value) * (factor * value);
    return sum;
  }

  int rows, columns;
  std::vector<double> values = std::vector<double>(int64_t{rows} * columns);
};

using Blocks = std::map<Block, Dense>;

Block Mirror(Block block) { return {block.column, block.row}; }
double SignOf(Symmetry symmetry) { return symmetry == Symmetry::kAntisymmetric ? -1 : 1; }

class Limits {
 public:
  explicit Limits(const Axis& axis) : starts_(axis.sizes.size() + 1), begin_(axis.begin) {
    std::partial_sum(axis.sizes.begin(), axis.sizes.end(), starts_.begin() + 1);
    end_ = axis.end.value_or(starts_.back());
  }

  bool cuts_end() const { return end_ < starts_.back(); }
  bool Contain(int block, int element) const {
    return starts_[block] + element >= begin_ && starts_[block] + element < end_;
  }
  bool Exclude(int block) const {
    return (begin_ > 0 && starts_[block + 1] <= begin_) || (cuts_end() && starts_[block] >= end_);
  }

 private:
  std::vector<int64_t> starts_;
  int64_t begin_, end_;
};

// Multiplies the elements within both limits by `inside`, and the others by `outside`. A factor of
// zero clears them, whatever they are.
void Scale(Blocks& blocks, const Limits& rows, const Limits& columns, double inside,
           double outside) {
  for (auto& [place, block] : blocks) {
    for (int y = 0; y < block.columns; ++y) {
      for (int x = 0; x < block.rows; ++x) {
        const double factor =
            rows.Contain(place.row, x) && columns.Contain(place.column, y) ? inside : outside;
        block.at(x, y) = factor == 0 ? 0 : factor * block.at(x, y);
      }
    }
  }
}

Blocks Copy(const std::vector<HostBlock>& stored) {
  Blocks blocks;
  for (const HostBlock& block : stored) {
    Dense copy = {block.rows, block.columns};
    if (block.values != nullptr) copy.values.assign(block.values, block.values + block.size());
    blocks.emplace(block.place, copy);
  }
  return blocks;
}

// Expands a matrix, applies op, and crops it.
Blocks Operand(const Matrix& matrix, const std::vector<HostBlock>& stored, const Limits& rows,
               const Limits& columns) {
  Blocks whole = Copy(stored), result;
  for (const auto& [place, block] : matrix.symmetry != Symmetry::kNone ? Copy(stored) : Blocks())
    whole.emplace(Mirror(place), block.Transposed(SignOf(matrix.symmetry)));
  for (const auto& [place, block] : whole) {
    const Block to = matrix.transposed ? Mirror(place) : place;
    if (!rows.Exclude(to.row) && !columns.Exclude(to.column))
      result.emplace(to, matrix.transposed ? block.Transposed(1) : block);
  }
  Scale(result, rows, columns, 1, 0);
  return result;
}

class Multiplication {
 public:
  Multiplication(const Product& product, const CheckedBlocks& stored)
      : product_(product),
        a_(Operand(product.a, stored.a, rows_, inner_)),
        b_(Operand(product.b, stored.b, inner_, columns_)) {
    if (is_dbm_ || product.beta != 0 || product.retain_sparsity || rows_.cuts_end() ||
        columns_.cuts_end()) {
      c_ = Copy(stored.c);
    }
    Scale(c_, rows_, columns_, product.beta, 1);
  }

  absl::StatusOr<std::unique_ptr<Result>> Run(Heartbeat& heartbeat) {
    auto result = std::make_unique<HostResult>(product_.owners.num_shares());
    std::map<int, int> blocks_in_row;
    const Panel& panel = product_.panel;
    std::erase_if(a_, [&](const auto& block) {
      return block.first.column < panel.begin || block.first.column >= panel.end;
    });
    for (const auto& [place, block] : a_) ++blocks_in_row[place.row];
    for (int row = 0; row < std::ssize(panel.row_counts); ++row)
      blocks_in_row[row] = std::max(1, panel.row_counts[row]);
    for (const auto& [in_a, a] : a_) {
      const auto row_of_b = std::ranges::subrange(b_.lower_bound({in_a.column, 0}),
                                                  b_.lower_bound({in_a.column + 1, 0}));
      for (const auto& [in_b, b] : row_of_b) {
        const Block place = {in_a.row, in_b.column};
        if (!IsComputed(place) || IsSkipped(a, b, blocks_in_row[place.row])) continue;
        if (!product_.owners.IsWanted(product_.owners.ShareOf(place))) continue;
        if (product_.retain_sparsity && !c_.contains(StoredPlace(place))) continue;
        RETURN_IF_ERROR(CheckRoomForDoubles(int64_t{3} * a.rows * b.columns));
        AddProduct(place, a, b);
        result->shares[product_.owners.ShareOf(place)].flops +=
            int64_t{2} * a.rows * b.columns * a.columns;
        heartbeat.Beat();
      }
    }
    for (const auto& [place, block] : c_) {
      if (!panel.has_more && IsFiltered(block)) continue;
      ASSIGN_OR_RETURN(const std::span<double> values, result->Allocate(block.values.size()));
      std::ranges::copy(block.values, values.begin());
      result->Add(product_.owners.ShareOf(IsComputed(place) ? place : Mirror(place)),
                  {place, block.rows, block.columns, values.data()});
    }
    return result;
  }

 private:
  bool IsComputed(Block place) const {
    if (product_.c.symmetry == Symmetry::kNone || place.row == place.column) return true;
    const bool is_even = (place.row + place.column) % 2 == 0;
    return place.row < place.column ? is_even : !is_even;
  }

  Block StoredPlace(Block place) const {
    return product_.c.symmetry != Symmetry::kNone && place.row > place.column ? Mirror(place)
                                                                              : place;
  }

  bool IsSkipped(const Dense& a, const Dense& b, int blocks_in_row) const {
    if (is_dbm_ && (a.values.empty() || b.values.empty())) return true;
    const float share = static_cast<float>(eps_) / static_cast<float>(blocks_in_row);
    const double alpha = product_.alpha;
    const auto of_a = static_cast<float>(a.Squares());
    const float norms =
        is_dbm_ ? static_cast<float>(alpha * alpha) * of_a * static_cast<float>(b.Squares())
                : of_a * static_cast<float>(b.Squares(alpha));
    return norms < share * share;
  }

  void AddProduct(Block place, const Dense& a, const Dense& b) {
    Dense term = {a.rows, b.columns};
    for (int y = 0; y < b.columns; ++y) {
      for (int l = 0; l < a.columns; ++l) {
        for (int x = 0; x < a.rows; ++x) term.at(x, y) += a.at(x, l) * b.at(l, y);
      }
    }
    if (StoredPlace(place) != place) term = term.Transposed(SignOf(product_.c.symmetry));
    Dense& sum = c_.try_emplace(StoredPlace(place), Dense{term.rows, term.columns}).first->second;
    for (size_t i = 0; i < term.values.size(); ++i)
      sum.values[i] += product_.alpha * term.values[i];
  }

  bool IsFiltered(const Dense& block) const {
    if (!is_dbm_) {
      return product_.filter_eps && !product_.retain_sparsity &&
             (block.values.empty() || block.Squares() < eps_ * eps_);
    }
    if (block.values.empty()) return false;
    return product_.library == Library::kDbm
               ? block.Squares() < eps_ * eps_
               : static_cast<float>(std::sqrt(block.Squares())) < eps_;
  }

  const Product& product_;
  const bool is_dbm_ = product_.library != Library::kDbcsr;
  const double eps_ = product_.filter_eps.value_or(0);
  const Limits rows_{product_.rows}, inner_{product_.inner}, columns_{product_.columns};
  Blocks a_, b_, c_;
};

class ReferenceEngine final : public HostEngine {
 public:
  explicit ReferenceEngine(const ReferenceContext& context) : heartbeat_(context.heartbeat) {}

  absl::StatusOr<std::unique_ptr<Result>> Multiply(const Product& product) override {
    ASSIGN_OR_RETURN(const CheckedBlocks stored, CheckBlocks(product));
    uint64_t old_values = 0;
    for (const HostBlock& block : stored.c) old_values += block.size();
    RETURN_IF_ERROR(CheckRoomForDoubles(2 * old_values));
    return Multiplication(product, stored).Run(heartbeat_);
  }

 private:
  Heartbeat& heartbeat_;
};

const ReferenceEngines::Add<ReferenceEngine> kRegistration;

}  // namespace
}  // namespace rankmux::sparse
