#include "client/cp2k/pw/grid.h"

#include <numbers>

#include "client/cp2k/pw/abi.h"
#include "client/cp2k/pw/section.h"
#include "client/cp2k/threads.h"

namespace rankmux::cp2k::pw {
namespace {

constexpr Routine<GetGridInfo> kGetInfo(Symbol::__pw_grids_MOD_get_pw_grid_info);

const PwOffsets* offsets = nullptr;

bool HasBytes(Symbol type, size_t bytes) {
  const auto* table = static_cast<const TypeTable*>(OriginalOf(type));
  return table != nullptr && table->bytes == bytes;
}

}  // namespace

bool KnowsLayouts(const Host& host) {
  using enum Symbol;
  offsets = host.release.layouts() != nullptr ? host.release.layouts()->pw : nullptr;
  return offsets != nullptr && AllExist(kGetInfo) && Section::IsAvailable() &&
         HasBytes(__pw_types_MOD___vtab_pw_types_Pw_r3d_rs_type, sizeof(RealArray)) &&
         HasBytes(__pw_types_MOD___vtab_pw_types_Pw_c1d_gs_type, sizeof(ComplexArray)) &&
         HasBytes(__pw_grid_types_MOD___vtab_pw_grid_types_Pw_grid_type, offsets->grid_bytes) &&
         HasBytes(__pw_pool_types_MOD___vtab_pw_pool_types_Pw_pool_type, offsets->pool_bytes);
}

const PwOffsets& Offsets() { return *offsets; }

std::optional<Grid> Grid::Of(const void* native) {
  if (native == nullptr) return std::nullopt;
  Grid grid = {.native = native, .communicator = Communicator::Alone()};
  int mode = 0;
  int64_t waves = 0;
  Descriptor<const double, 2> vectors = {};
  Descriptor<const double, 1> squares = {};
  kGetInfo(native, &grid.id, &mode, &grid.volume, &grid.point_volume, grid.npts.data(),
           &grid.points, &waves, nullptr, nullptr, nullptr, &vectors, &squares);
  grid.is_half_space = waves != grid.points;
  if ((grid.is_half_space && 2 * waves != grid.points + 1) ||
      MemberOf<Int3>(native, offsets->grid_npts) != grid.npts ||
      MemberOf<double>(native, offsets->grid_point_volume) != grid.point_volume) {
    return std::nullopt;
  }
  grid.steps = MemberOf<Mat3>(native, offsets->grid_steps);
  grid.vectors = vectors.AsSpan();
  grid.squares = squares.AsSpan();
  if (mode == kLocalMode) return grid;

  const auto ranks = MemberOf<NativeCommunicator>(native, offsets->grid_communicator);
  if (ranks.rank < 0 || ranks.rank >= ranks.size) return std::nullopt;
  grid.communicator = Communicator(ranks.handle);
  return grid.communicator.size() == ranks.size ? std::optional(grid) : std::nullopt;
}

Mat3 Grid::Reciprocal() const {
  auto matrix = MemberOf<Mat3>(native, offsets->grid_inverse_steps);
  for (auto& row : matrix) {
    for (int a = 0; a < 3; ++a) row[a] *= 2 * std::numbers::pi / npts[a];
  }
  return matrix;
}

void Grid::ListSlots(std::span<int32_t> slots) const {
  ForEachPiece(slots.size(), vectors.size_bytes(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const double* g = &vectors[3 * i];
      int32_t slot = 0;
      for (int a = 2; a >= 0; --a) {
        const double angle = g[0] * steps[a][0] + g[1] * steps[a][1] + g[2] * steps[a][2];
        const double miller_index = angle * (npts[a] / 2.0 * std::numbers::inv_pi);
        // It is positive, so the cast rounds. lround would be a call for each wave.
        const auto shifted = static_cast<int32_t>(miller_index + (npts[a] + 0.5));
        slot = slot * npts[a] + (shifted >= npts[a] ? shifted - npts[a] : shifted);
      }
      slots[i] = slot;
    }
  });
}

}  // namespace rankmux::cp2k::pw
