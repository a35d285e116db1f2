#ifndef RANKMUX_CLIENT_CP2K_PW_GRID_H_
#define RANKMUX_CLIENT_CP2K_PW_GRID_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "client/cp2k/groups/communicator.h"
#include "client/cp2k/hooks.h"

namespace rankmux::cp2k::pw {

using Int3 = std::array<int32_t, 3>;
using Mat3 = std::array<std::array<double, 3>, 3>;

// Whether this CP2K has the routines and the types that the shim knows. If so, it sets Offsets().
bool KnowsLayouts(const Host& host);
const PwOffsets& Offsets();

// Reads a member of one of CP2K's objects.
template <class T>
T MemberOf(const void* object, int offset) {
  T member;
  std::memcpy(static_cast<void*>(&member), static_cast<const std::byte*>(object) + offset,
              sizeof member);  // NOLINT(bugprone-sizeof-expression): it may be a pointer.
  return member;
}

// One of CP2K's plane-wave grids, which a communicator shares.
struct Grid {
  // Empty for null, for a grid that is cut to a sphere, and if the offsets do not hold. That is the
  // same on all ranks.
  static std::optional<Grid> Of(const void* native);

  // The `reciprocal` matrix of a request; see proto/pw.proto.
  Mat3 Reciprocal() const;

  // Writes the slot of each of this rank's waves.
  void ListSlots(std::span<int32_t> slots) const;

  const void* native;
  int id;  // Counted by each process for itself.
  Int3 npts;
  int64_t points;
  bool is_half_space;
  Mat3 steps;  // Row by row.
  double volume, point_volume;
  Communicator communicator;

  // Of this rank's waves: three components each, and their squared lengths.
  std::span<const double> vectors, squares;
};

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_GRID_H_
