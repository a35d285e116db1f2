// Moves blocks between CP2K's matrices and shared memory.

#ifndef RANKMUX_CLIENT_CP2K_SPARSE_BLOCKS_H_
#define RANKMUX_CLIENT_CP2K_SPARSE_BLOCKS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "client/cp2k/sparse/call.h"

namespace rankmux::cp2k::sparse {

// Lists a matrix, with `starts`. False as for Matrix::List.
bool ListBlocks(const Matrix& matrix, LocalBlocks& blocks);

// Copies their values end to end.
void Pack(const LocalBlocks& blocks, double* values);

// This rank's share of a new C, sorted by place. The values lie end to end.
class NewBlocks {
 public:
  NewBlocks() = default;

  // Allocates all that WriteTo needs, so that no rank can fail there while the others succeed.
  NewBlocks(const Matrix& c, std::span<const rankmux_block> places, const double* values);

  size_t size() const { return places_.size(); }
  std::span<const double> values(size_t block) const {
    return {values_ + starts_[block], values_ + starts_[block + 1]};
  }

  // The number of the block at a place, or size(). It is found at once if it is `guess`.
  size_t Find(rankmux_block place, size_t guess) const;

  // `old` lists the blocks that C has now.
  void WriteTo(Matrix& c, const LocalBlocks& old);

 private:
  bool HasPatternOf(const LocalBlocks& blocks) const;

  std::span<const rankmux_block> places_;
  const double* values_ = nullptr;
  std::vector<size_t> starts_;
  std::vector<int32_t> scratch_;
  LocalBlocks reserved_;
};

}  // namespace rankmux::cp2k::sparse

#endif  // RANKMUX_CLIENT_CP2K_SPARSE_BLOCKS_H_
