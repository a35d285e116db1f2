// A sparse product in four parallel loops: over the operands' blocks to arrange them, twice over
// the rows of C to count and to list its blocks, and over those blocks to compute each. The threads
// allocate nothing, since they could not report a failure.

#include <algorithm>
#include <numeric>
#include <ranges>
#include <vector>

#include "base/status.h"
#include "kernels/backend/cpu_engines.h"
#include "kernels/multiply/cpu/patch.h"
#include "kernels/sparse/host_operand.h"
#include "kernels/sparse/host_result.h"

namespace rankmux::sparse::cpu {
namespace {

// Records that are grouped by a line number, such as the blocks of a matrix by row.
template <class Record>
class Lines {
 public:
  Lines() = default;

  // The records of each line keep their order.
  template <class LineOf>
  Lines(const std::vector<Record>& records, size_t lines, LineOf line_of)
      : starts_(lines + 2), records_(records.size()) {
    for (const Record& record : records) ++starts_[line_of(record) + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const Record& record : records) records_[starts_[line_of(record) + 1]++] = record;
  }

  std::span<const Record> operator[](size_t line) const {
    return std::span(records_).subspan(starts_[line], starts_[line + 1] - starts_[line]);
  }

 private:
  std::vector<int32_t> starts_;
  std::vector<Record> records_;
};

// An arranged block of an operand.
struct Factor {
  int32_t line, inner;
  float norm;
  int64_t offset;
};

// A block of the new C.
struct Target {
  Block computed;
  const HostBlock* old = nullptr;
  double* values = nullptr;
  uint64_t flops = 0;
  bool is_kept = false;
};

// What one thread works in.
struct Scratch {
  std::vector<bool> has_column;
  std::vector<int32_t> columns;
  std::vector<multiply::Task> tasks;
};

double Squares(std::span<const double> values, double factor) {
  return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                               [&](double value) { return (factor * value) * (factor * value); });
}

class Multiplication {
 public:
  Multiplication(const Product& product, const CpuContext& context)
      : product_(product), pool_(context.pool), heartbeat_(context.heartbeat) {}

  absl::StatusOr<std::unique_ptr<Result>> Run() {
    ASSIGN_OR_RETURN(const CheckedBlocks stored, CheckBlocks(product_));
    RETURN_IF_ERROR(Index(stored));
    ASSIGN_OR_RETURN(std::vector<Target> targets, FindTargets());

    auto result = std::make_unique<HostResult>(product_.owners.num_shares());
    uint64_t length = 0;
    for (const Target& target : targets) length += AsStored(target).size();
    ASSIGN_OR_RETURN(std::span<double> rest, result->Allocate(length));
    for (Target& target : targets) {
      target.values = rest.data();
      rest = rest.subspan(AsStored(target).size());
    }
    ForEach(targets.size(),
            [&](size_t i, Scratch& scratch) { Compute(targets[i], scratch.tasks); });

    for (const Target& target : targets) {
      const int share = product_.owners.ShareOf(target.computed);
      result->shares[share].flops += target.flops;
      if (target.is_kept) result->Add(share, AsStored(target));
    }
    if (rules_.c_symmetry != Symmetry::kNone) result->Sort();
    return result;
  }

 private:
  template <class Body>
  void ForEach(size_t count, Body body) {
    pool_.Run(0, count, [&](uint64_t i, size_t thread) {
      body(i, scratch_[thread]);
      heartbeat_.Beat();
    });
  }

  absl::StatusOr<std::vector<Factor>> Factors(std::span<const HostBlock> stored,
                                              const OperandRules& operand,
                                              BulkVector<double>& values) {
    const std::vector<OperandBlock> blocks = Expand(stored, operand, rules_.inner);
    std::vector<Factor> factors;
    int64_t length = 0;
    for (const OperandBlock& block : blocks) {
      factors.push_back({block.at.line, block.at.inner, 0, length});
      length += block.stored->size();
    }
    RETURN_IF_ERROR(CheckRoomForDoubles(length));
    values.resize(length);
    ForEach(blocks.size(), [&](size_t i, Scratch& /*scratch*/) {
      const auto own = std::span(values).subspan(factors[i].offset, blocks[i].stored->size());
      Arrange(blocks[i], operand, rules_.inner, own.data());
      const float norm = rules_.skips ? operand.Norm(Squares(own, operand.scale_inside)) : 0;
      factors[i].norm = rules_.NormOf(norm, own.empty());
    });
    return factors;
  }

  absl::Status Index(const CheckedBlocks& stored) {
    ASSIGN_OR_RETURN(const std::vector<Factor> a, Factors(stored.a, rules_.a, a_values_));
    ASSIGN_OR_RETURN(const std::vector<Factor> b, Factors(stored.b, rules_.b, b_values_));
    a_by_row_ = {a, rows_.size(), std::mem_fn(&Factor::line)};
    b_by_column_ = {b, columns_.size(), std::mem_fn(&Factor::line)};
    b_by_inner_ = {b, inner_.size(), std::mem_fn(&Factor::inner)};

    std::vector<Target> old;
    old.reserve(stored.c.size());
    for (const HostBlock& block : stored.c) old.push_back({rules_.Computed(block.place), &block});
    std::ranges::sort(old, {}, &Target::computed);
    old_by_row_ = {old, rows_.size(), [](const Target& target) { return target.computed.row; }};

    for (Scratch& scratch : scratch_) {
      scratch.has_column.resize(columns_.size());
      scratch.columns.reserve(std::min(columns_.size(), b.size() + old.size()));
      scratch.tasks.reserve(std::min(inner_.size(), a.size()));
    }
    return absl::OkStatus();
  }

  float ThresholdOf(int32_t row) const {
    const std::span<const int32_t> counts = product_.panel.row_counts;
    return rules_.Threshold(counts.empty() ? static_cast<int>(a_by_row_[row].size()) : counts[row]);
  }

  bool IsWanted(Block computed) const {
    return product_.owners.unwanted.empty() ||
           product_.owners.IsWanted(product_.owners.ShareOf(computed));
  }

  // Leaves the columns of a row's blocks in scratch.columns, in no order.
  void FindColumns(int32_t row, Scratch& scratch) const {
    scratch.columns.clear();
    const auto add = [&](int32_t column) {
      if (!scratch.has_column[column]) scratch.columns.push_back(column);
      scratch.has_column[column] = true;
    };
    for (const Target& old : old_by_row_[row]) add(old.computed.column);
    const float threshold = ThresholdOf(row);
    for (const Factor& a : rules_.retains_sparsity ? std::span<const Factor>() : a_by_row_[row]) {
      for (const Factor& b : b_by_inner_[a.inner]) {
        if (!Rules::IsSkipped(a.norm, b.norm, threshold) && rules_.Computes({row, b.line}) &&
            IsWanted({row, b.line}))
          add(b.line);
      }
    }
    for (const int32_t column : scratch.columns) scratch.has_column[column] = false;
  }

  absl::StatusOr<std::vector<Target>> FindTargets() {
    std::vector<size_t> starts(rows_.size() + 1);
    ForEach(rows_.size(), [&](size_t row, Scratch& scratch) {
      FindColumns(static_cast<int32_t>(row), scratch);
      starts[row + 1] = scratch.columns.size();
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    RETURN_IF_ERROR(
        CheckRoomForDoubles(starts.back() * (sizeof(Target) + sizeof(HostBlock)) / sizeof(double)));
    std::vector<Target> targets(starts.back());
    ForEach(rows_.size(), [&](size_t index, Scratch& scratch) {
      const auto row = static_cast<int32_t>(index);
      FindColumns(row, scratch);
      std::ranges::sort(scratch.columns);
      std::span<const Target> old = old_by_row_[row];
      for (size_t next = starts[row]; const int32_t column : scratch.columns) {
        const bool is_old = !old.empty() && old.front().computed.column == column;
        targets[next++] = is_old ? old.front() : Target{{row, column}};
        if (is_old) old = old.subspan(1);
      }
    });
    return targets;
  }

  HostBlock AsStored(const Target& target) const {
    const Block place = rules_.Stored(target.computed);
    return {place, rows_[place.row], columns_[place.column], target.values};
  }

  // The products of a block, by ascending inner index. One that is stored transposed has A and B
  // swapped.
  void ListTasks(Block computed, std::vector<multiply::Task>& tasks) const {
    tasks.clear();
    if (!IsWanted(computed)) return;
    const float threshold = ThresholdOf(computed.row);
    const int32_t m = rows_[computed.row], n = columns_[computed.column];
    const std::span<const Factor> row = a_by_row_[computed.row],
                                  column = b_by_column_[computed.column];
    for (auto a = row.begin(), b = column.begin(); a != row.end() && b != column.end();) {
      if (a->inner != b->inner) {
        ++(a->inner < b->inner ? a : b);
        continue;
      }
      if (const int32_t k = inner_[a->inner]; !Rules::IsSkipped(a->norm, b->norm, threshold)) {
        tasks.push_back(rules_.IsStoredTransposed(computed)
                            ? multiply::Task{n, m, k, 0, b->offset, a->offset, 0}
                            : multiply::Task{m, n, k, 0, a->offset, b->offset, 0});
      }
      ++a, ++b;
    }
  }

  void Compute(Target& target, std::vector<multiply::Task>& tasks) const {
    const HostBlock block = AsStored(target);
    const double* old = target.old != nullptr ? target.old->values : nullptr;
    for (int y = 0, at = 0; y < block.columns; ++y) {
      for (int x = 0; x < block.rows; ++x, ++at)
        target.values[at] = old != nullptr ? rules_.Scaled(old[at], block.place, x, y) : 0;
    }

    ListTasks(target.computed, tasks);
    for (const multiply::Task& task : tasks) target.flops += 2 * block.size() * task.k;
    const bool swaps = rules_.IsStoredTransposed(target.computed);
    multiply::cpu::Patch patch = {tasks, rules_.AlphaFor(target.computed),
                                  (swaps ? b_values_ : a_values_).data(),
                                  (swaps ? a_values_ : b_values_).data(), target.values};
    for (patch.column = 0; patch.column < block.columns;
         patch.column += multiply::cpu::Patch::kSize) {
      for (patch.row = 0; patch.row < block.rows; patch.row += multiply::cpu::Patch::kSize) {
        Accumulate(patch);
        heartbeat_.Beat();
      }
    }
    target.is_kept =
        rules_.Keeps(Squares(std::span(target.values, block.size()), 1), block.size() == 0);
  }

  const Product& product_;
  hwy::ThreadPool& pool_;
  Heartbeat& heartbeat_;
  const Rules rules_ = Rules::Of(product_);
  const std::span<const int32_t> rows_ = product_.rows.sizes, inner_ = product_.inner.sizes,
                                 columns_ = product_.columns.sizes;
  std::vector<Scratch> scratch_{pool_.NumWorkers()};

  BulkVector<double> a_values_, b_values_;
  Lines<Factor> a_by_row_, b_by_inner_, b_by_column_;
  Lines<Target> old_by_row_;
};

class CpuEngine final : public HostEngine {
 public:
  explicit CpuEngine(const CpuContext& context) : context_(context) {}

  absl::StatusOr<std::unique_ptr<Result>> Multiply(const Product& product) override {
    return Multiplication(product, context_).Run();
  }

 private:
  const CpuContext context_;
};

const CpuEngines::Add<CpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::sparse::cpu
