// Walks through the columns of an item, whatever tasks they come from. So the tensor cores are fed
// four columns at a time with no padding between tasks, and tiny tasks share an instruction.

#ifndef RANKMUX_KERNELS_MULTIPLY_GPU_COLUMNS_H_
#define RANKMUX_KERNELS_MULTIPLY_GPU_COLUMNS_H_

#include <algorithm>

#include "kernels/gpu/device.h"
#include "kernels/multiply/gpu/tiling.h"
#include "kernels/multiply/gpu/workspace.h"

namespace rankmux::multiply::gpu {

// The columns that are looked up at once: one for each bit of a mask.
inline constexpr int kWindow = 32;

// Stands for the columns past the end.
__device__ const double kZeros[kTall.m * kSpan] = {};

// Where a tile's rows of one column of A start, and its rows of that column of B.
struct alignas(16) Column {
  const double* a;
  const double* b;
};

// A warp's shared memory.
struct ColumnTable {
  Term terms[kWindow];
  Column window[kWindow];
  const double* zeros;
};

// For all lanes of a warp together.
class Columns {
 public:
  // For the tile whose corner is C(i, j), and one of some equal shares of the item's columns.
  __device__ Columns(const Item& item, int i, int j, ColumnTable& table, int share = 0,
                     int shares = 1)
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
    if (shares > 1) Narrow(share, shares);
  }

  // Before the first Advance, the number of all columns.
  __device__ int left() const { return end_ - next_; }

  // If the next window of columns is all of one term, passes it and sets `first` to its first.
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

  __device__ void Narrow(int share, int shares) {
    const int trip = ColumnsPerTrip(item_.tile_m, item_.tile_n);
    const int each = (Cover(left(), shares) + trip - 1) & -trip;
    next_ = std::min(end_, next_ + share * each);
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
  int first_term_ = 0;   // The one that heads the table.
  int passed_ = 0;       // Terms in the table that end before the next column.
  int reach_ = 0;        // Where the table's last term ends,
  int end_of_mine_ = 0;  // and this lane's.
};

}  // namespace rankmux::multiply::gpu

#endif  // RANKMUX_KERNELS_MULTIPLY_GPU_COLUMNS_H_
