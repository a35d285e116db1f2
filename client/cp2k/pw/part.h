#ifndef RANKMUX_CLIENT_CP2K_PW_PART_H_
#define RANKMUX_CLIENT_CP2K_PW_PART_H_

#include <optional>
#include <span>
#include <vector>

#include "client/core/heap.h"
#include "client/cp2k/pw/abi.h"
#include "client/cp2k/pw/grid.h"

namespace rankmux::cp2k::pw {

// What this rank has of one field: a box of values, or its list of coefficients.
struct Part {
  // It is not valid unless the array has been made, and lies on this grid.
  static Part Of(const RealArray& array, const Grid& grid);
  static Part Of(const ComplexArray& array, const Grid& grid);

  // The levels, from the finest. Empty if they are not laid out as the shim knows them.
  static std::vector<Part> Of(const Levels& levels);

  bool is_valid = false;
  bool is_real = true;
  const void* grid = nullptr;
  Int3 npts = {};
  Int3 first = {}, extent = {};  // Of a box.
  std::span<double> values;

  // If set, nothing is staged: the daemon finds or leaves the values there.
  std::optional<client::Region> region;
};

// Copies between parts and shared memory, on CP2K's threads.
void CopyValues(std::span<const double> from, std::span<double> to);

}  // namespace rankmux::cp2k::pw

#endif  // RANKMUX_CLIENT_CP2K_PW_PART_H_
