#include "client/cp2k/pw/part.h"

#include <algorithm>

#include "client/cp2k/threads.h"

namespace rankmux::cp2k::pw {
namespace {

Part BoxOf(const Descriptor<double, 3>& values, const void* grid) {
  if (!values.IsContiguous()) return {};
  Part part = {.is_valid = true,
               .grid = grid,
               .npts = MemberOf<Int3>(grid, Offsets().grid_npts),
               .values = values.AsSpan()};
  for (int a = 0; a < 3; ++a) {
    // CP2K's indices start at -(npts / 2), and that first one is the origin.
    const ptrdiff_t points = part.npts[a], first = values.dimensions[a].lower + points / 2;
    part.first[a] = static_cast<int32_t>((first % points + points) % points);
    part.extent[a] = static_cast<int32_t>(values.dimensions[a].extent());
  }
  return part;
}

}  // namespace

Part Part::Of(const RealArray& array, const Grid& grid) {
  return array.grid == grid.native ? BoxOf(array.values, grid.native) : Part();
}

Part Part::Of(const ComplexArray& array, const Grid& grid) {
  if (array.grid != grid.native || !array.values.IsContiguous() ||
      array.values.size() != grid.squares.size()) {
    return {};
  }
  return {.is_valid = true,
          .is_real = false,
          .grid = grid.native,
          .npts = grid.npts,
          .values = {reinterpret_cast<double*>(array.values.data), 2 * array.values.size()}};
}

std::vector<Part> Part::Of(const Levels& levels) {
  const PwOffsets& offsets = Offsets();
  if (levels.element_bytes != offsets.level_bytes || levels.dimensions[0].stride > 1) return {};
  std::vector<Part> parts;
  for (size_t i = 0; i < levels.size(); ++i) {
    const std::byte* level = levels.data + i * offsets.level_bytes;
    const auto* layout = MemberOf<const void*>(level, offsets.level_layout);
    parts.push_back(BoxOf(MemberOf<Descriptor<double, 3>>(level, offsets.level_values),
                          MemberOf<const void*>(layout, offsets.layout_grid)));
  }
  return parts;
}

void CopyValues(std::span<const double> from, std::span<double> to) {
  ForEachPiece(from.size(), from.size_bytes(), [&](size_t begin, size_t end) {
    std::copy(from.data() + begin, from.data() + end, to.data() + begin);
  });
}

}  // namespace rankmux::cp2k::pw
