#ifndef RANKMUX_BASE_BLOCK_CYCLIC_H_
#define RANKMUX_BASE_BLOCK_CYCLIC_H_

#include <algorithm>
#include <cstdint>

namespace rankmux {

// How the rows or the columns of a matrix are dealt out to their owners, as in ScaLAPACK. The index
// i has the position offset + i, and each owner in turn gets a block of consecutive positions. An
// owner holds its indices in ascending order.
struct CyclicAxis {
  static constexpr int32_t kMaxSize = 1 << 28, kMaxCycle = 1 << 30;

  static constexpr CyclicAxis OfOneOwner(int32_t size) { return {size, size}; }

  bool operator==(const CyclicAxis&) const = default;

  constexpr int32_t cycle() const { return block * owners; }
  constexpr int32_t OwnerOf(int32_t index) const { return (offset + index) / block % owners; }

  // How many indices the owners before this one have.
  constexpr int32_t CountBefore(int32_t owner) const {
    return PositionsBefore(owner, offset + size) - PositionsBefore(owner, offset);
  }
  constexpr int32_t CountOf(int32_t owner) const {
    return CountBefore(owner + 1) - CountBefore(owner);
  }

  // How many of an owner's indices are less than `index`. That is also its place among them.
  constexpr int32_t CountBelow(int32_t index, int32_t owner) const {
    return Slice(0, index).CountOf(owner);
  }

  // The index that an owner holds at `place`.
  constexpr int32_t IndexAt(int32_t place, int32_t owner) const {
    const int32_t held = place + CyclicAxis{offset, block, owners}.CountOf(owner);
    return held / block * cycle() + owner * block + held % block - offset;
  }

  constexpr CyclicAxis Slice(int32_t first, int32_t count) const {
    return {count, block, owners, (offset + first) % cycle()};
  }

  int32_t size = 0, block = 1, owners = 1;
  int32_t offset = 0;  // Less than cycle().

 private:
  constexpr int32_t PositionsBefore(int32_t owner, int32_t end) const {
    return end / cycle() * block * owner + std::min(end % cycle(), owner * block);
  }
};

}  // namespace rankmux

#endif  // RANKMUX_BASE_BLOCK_CYCLIC_H_
