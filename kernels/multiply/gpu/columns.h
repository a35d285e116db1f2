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
__device__ const double kZeros[kWideTileSide] = {};

// Where a tile's rows of one column of A start, and its rows of that column of B.
struct alignas(16) Column {
  const double* a;
  const double* b;
};

// A warp's shared memory.
struct ColumnTable {
  Term terms[kWindow];
  Column window[kWindow];
};

// For all lanes of a warp together.
class Columns {
 public:
  // For the tile whose corner is C(i, j).
  __device__ Columns(const Item& item, int i, int j, ColumnTable& table)
      : item_(item), table_(table), i_(i), j_(j), end_(item.columns) {
    if (item.parts == 1) return;
    const int each = Cover(item.columns, item.parts);
    next_ = std::min(end_, item.part * each);
    end_ = std::min(end_, next_ + each);
    Seek();
  }

  // Before the first Advance, the number of all columns.
  __device__ int left() const { return end_ - next_; }

  // Fills the table's window with the next columns.
  __device__ void Advance() {
    const int lane = Lane() % kWindow;
    SyncWarp();
    if (reach_ < std::min(next_ + kWindow, end_)) LoadTerms();

    // A bit for each column that is the last of its term.
    const auto last = static_cast<uint32_t>(end_of_mine_ - 1 - next_);
    const uint32_t lasts = WarpOr(last < kWindow ? 1U << last : 0);
    Column column = {kZeros, kZeros};
    if (lane < left()) {
      const Term& term = table_.terms[passed_ + __popc(lasts & ((1U << lane) - 1))];
      const int64_t l = next_ + lane - term.begin;
      column = {term.a + (l * item_.m + i_), term.b + (l * item_.n + j_)};
    }
    table_.window[lane] = column;
    passed_ += __popc(lasts);
    next_ += kWindow;
    SyncWarp();
  }

 private:
  __device__ const Term* TermAt(int index) const {
    return item_.terms + std::min(first_term_ + index, item_.num_terms - 1);
  }

  // Finds the term of the first column, with a probe from each lane in every round.
  __device__ void Seek() {
    const int lane = Lane() % kWindow;
    for (int stride = item_.num_terms; stride > 1;) {
      stride = Cover(stride, kWindow);
      const bool before = Load(&TermAt((lane + 1) * stride - 1)->end) <= next_;
      first_term_ += stride * __popc(WarpOr(before ? 1U << lane : 0));
    }
  }

  __device__ void LoadTerms() {
    first_term_ += passed_;
    passed_ = 0;
    const Term mine = Load(TermAt(Lane() % kWindow));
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
