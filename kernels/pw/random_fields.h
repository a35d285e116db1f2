#ifndef RANKMUX_KERNELS_PW_RANDOM_FIELDS_H_
#define RANKMUX_KERNELS_PW_RANDOM_FIELDS_H_

#include <deque>
#include <memory>
#include <random>
#include <vector>

#include "kernels/backend/worker.h"
#include "kernels/pw/field.h"
#include "kernels/pw/waves.h"

namespace rankmux::pw {

// Makes up fields for tests and the self-test, and owns their memory. The same seed and calls give
// the same fields. Values are uniform in [-1, 1).
class RandomFields {
 public:
  RandomFields(Worker& worker, uint32_t seed) : worker_(worker), generator_(seed) {}

  // One box, which is the grid.
  Field Whole(const Int3& size);

  // Boxes that tile the grid. Some are empty if there are more than it has points along x.
  Field Slabs(const Int3& size, int count);

  // Boxes anywhere, which overlap and wrap round the grid.
  Field Halos(const Int3& size, int count);

  // The waves in a random order, in lists of random lengths. Half space needs odd sizes.
  Field Lists(const Int3& size, int count, bool is_half_space = false);

  // Of a triclinic cell.
  Mat3 Reciprocal();

  // Copies the values of a field, end to end.
  static std::vector<double> ValuesOf(const Field& field);

 private:
  int Below(int limit) { return static_cast<int>(generator_() % limit); }
  std::span<double> Values(int64_t count);

  Worker& worker_;
  std::mt19937 generator_;
  std::deque<std::vector<double>> values_;
  std::deque<Waves> waves_;
  std::vector<std::unique_ptr<DeviceArray>> tables_;
};

}  // namespace rankmux::pw

#endif  // RANKMUX_KERNELS_PW_RANDOM_FIELDS_H_
