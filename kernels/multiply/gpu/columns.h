// Iterates over the columns of an item's product (see workspace.h) across the boundaries of its
// tasks. So the tensor cores get four columns at a time with no padding between tasks, and tiny
// tasks share an instruction.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_COLUMNS_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_COLUMNS_H_

#include <algorithm>

#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/tiling.h"
#include "kernels/multiply/gpu/workspace.h"

namespace rankmux::multiply::gpu {

// The columns that are looked up at once: one for each bit of a mask.
inline constexpr int kWindow = 32;

// Read in place of the columns past the end.
__device__ const double kZeros[kTall.m * kSpan] = {};

// Where a tile's rows of one column of A start, and its rows of that column of B.
struct alignas(16) Column {
  const double* a;
  const double* b;
};

// The shared memory of one warp's Columns.
struct ColumnTable {
  Term terms[kWindow];
  Column window[kWindow];
  const double* zeros;
};

// An iterator that all lanes of a warp must construct and advance together.
class Columns {
 public:
  // Covers the item's columns for the tile whose corner is C(i, j). With ranges > 1 they are cut
  // into that many equal ranges, and only range number `range` is covered.
  __device__ Columns(const Item& item, int i, int j, ColumnTable& table, int range = 0,
                     int ranges = 1)
      : item_(item), table_(table), i_(i), j_(j), end_(item.columns) {
    if (item.parts > 1) {  // A part is some whole terms, or else a slice of one.
      const uint32_t terms = item.num_terms, parts = item.parts, part = item.part;
      const int slices = static_cast<int>(std::max(1U, parts / terms));
      first_term_ = static_cast<int>(part * terms / parts);
      const int last_term =
          slices > 1 ? first_term_ : static_cast<int>((part + 1) * terms / parts) - 1;
      end_ = Load(&item.terms[last_term].end);
      LoadTerms();
      next_ = table.terms[0].begin;
      if (slices > 1) Narrow(item.part % slices, slices);
    } else {
      LoadTerms();
    }
    if (ranges > 1) Narrow(range, ranges);
  }

  // The number of columns not yet passed. The last Advance may make it negative.
  __device__ int left() const { return end_ - next_; }

  // If the next kWindow columns all belong to one term, sets `first` to the first of them, skips
  // them and returns true.
  __device__ bool AdvanceInTerm(Column& first) {
    if (left() < kWindow || reach_ <= next_) return false;
    const Term& term = table_.terms[passed_];
    if (term.end - next_ < kWindow) return false;
    first = ColumnOf(term, next_);
    next_ += kWindow;
    if (term.end == next_) ++passed_;
    return true;
  }

  // Fills the table's window with the next columns.
  __device__ void Advance() {
    const int lane = Lane() % kWindow;
    SyncWarp();
    if (reach_ < std::min(next_ + kWindow, end_)) LoadTerms();

    // A bit for each column that is the last of its term.
    const auto last = static_cast<uint32_t>(end_of_mine_ - 1 - next_);
    const uint32_t lasts = WarpOr(last < kWindow ? 1U << last : 0);
    Column column = {table_.zeros, table_.zeros};
    if (lane < left())
      column = ColumnOf(table_.terms[passed_ + __popc(lasts & ((1U << lane) - 1))], next_ + lane);
    table_.window[lane] = column;
    passed_ += __popc(lasts);
    next_ += kWindow;
    SyncWarp();
  }

 private:
  __device__ Column ColumnOf(const Term& term, int column) const {
    const int64_t l = column - term.begin;
    return {term.a + (l * item_.m + i_), term.b + (l * item_.n + j_)};
  }

  __device__ void Narrow(int range, int ranges) {
    const int trip = ColumnsPerTrip(item_.tile_m, item_.tile_n);
    const int each = (CeilDiv(left(), ranges) + trip - 1) & -trip;
    next_ = std::min(end_, next_ + range * each);
    end_ = std::min(end_, next_ + each);
    if (left() == 0) return;
    while (reach_ <= next_) {
      passed_ = kWindow;
      LoadTerms();
    }
    passed_ = __popc(WarpOr(end_of_mine_ <= next_ ? 1U << Lane() % kWindow : 0));
  }

  __device__ void LoadTerms() {
    first_term_ += passed_;
    passed_ = 0;
    const Term mine =
        Load(&item_.terms[std::min(first_term_ + Lane() % kWindow, item_.num_terms - 1)]);
    SyncWarp();
    table_.terms[Lane() % kWindow] = mine;
    end_of_mine_ = mine.end;
    SyncWarp();
    reach_ = table_.terms[kWindow - 1].end;
  }

  const Item& item_;
  ColumnTable& table_;
  const int i_, j_;
  int next_ = 0, end_;
  int first_term_ = 0;   // The index of the item's term that is first in the table.
  int passed_ = 0;       // Terms in the table that end before the next column.
  int reach_ = 0;        // The column at which the table's last term ends.
  int end_of_mine_ = 0;  // The column at which the term that this lane loaded ends.
};

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_COLUMNS_H_
