// A field is a real, periodic function on a grid, spread over the ranks of a job. They hold it
// either as values in boxes, or as the coefficients of plane waves. docs/plane-waves.md has the
// mathematics. x runs fastest in every array of three dimensions.

#ifndef RANKMUX_KERNELS_PW_FIELD_H_
#define RANKMUX_KERNELS_PW_FIELD_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace rankmux::pw {

inline constexpr int kMaxAxisPoints = 4096;
inline constexpr int64_t kMaxPoints = int64_t{1} << 30;  // Of a grid, and of a box.
inline constexpr int kMaxParts = 4096;                   // The boxes or lists of one field.
inline constexpr int kMaxPeriods = 16;                   // How often a box may wrap round an axis.
inline constexpr int kMaxTerms = 16;                     // The inputs or outputs of a transform.

using Int3 = std::array<int32_t, 3>;
using Mat3 = std::array<std::array<double, 3>, 3>;

constexpr int64_t PointsOf(const Int3& size) { return int64_t{size[0]} * size[1] * size[2]; }

// The values at the points first + (0..extent), taken modulo the grid's size. Boxes may overlap
// each other and themselves: those of an input are added up, and those of an output are all filled.
struct Box {
  Int3 first;  // Within the grid.
  Int3 extent;
  std::span<double> values;
  bool on_device = false;  // If so, `values` is a DeviceSpan.
};

// The order in which the ranks list the plane waves of a grid; see waves.h.
class Waves;

struct Field {
  bool is_real() const { return waves == nullptr; }

  Int3 size;
  std::vector<Box> boxes;

  const Waves* waves = nullptr;
  const int32_t* entries = nullptr;  // Waves::entries(), on the device.

  // Pairs of doubles, for each list of `waves`. An output may leave any of them empty.
  std::vector<std::span<double>> coefficients;
};

inline constexpr int kNoDerivative = -1;

struct Term {
  Field field;
  int derivative = kNoDerivative;  // Or the Cartesian direction, from zero.
  double scale = 1;
};

// Adds the inputs in reciprocal space, and gives that sum to each output. Each takes and gives the
// waves that its own grid has.
struct Transform {
  std::vector<Term> inputs, outputs;
  Mat3 reciprocal = {};  // The wave with Miller indices m has the vector G = reciprocal . m.
};

}  // namespace rankmux::pw

#endif  // RANKMUX_KERNELS_PW_FIELD_H_
