#include "kernels/pw/random_fields.h"

#include <algorithm>

#include "base/random_values.h"

namespace rankmux::pw {

std::span<double> RandomFields::Values(int64_t count) {
  return values_.emplace_back(RandomValues(generator_(), count));
}

Field RandomFields::Whole(const Int3& size) { return Slabs(size, 1); }

Field RandomFields::Slabs(const Int3& size, int count) {
  Field field = {size};
  for (int slab = 0; slab < count; ++slab) {
    const int first = size[0] * slab / count;
    const Int3 extent = {size[0] * (slab + 1) / count - first, size[1], size[2]};
    field.boxes.push_back({{first, 0, 0}, extent, Values(PointsOf(extent))});
  }
  return field;
}

Field RandomFields::Halos(const Int3& size, int count) {
  Field field = {size, std::vector<Box>(count)};
  for (Box& box : field.boxes) {
    for (int a = 0; a < 3; ++a) {
      box.first[a] = Below(size[a]);
      box.extent[a] = 1 + Below(2 * size[a] + 1);
    }
    box.values = Values(PointsOf(box.extent));
  }
  return field;
}

Field RandomFields::Lists(const Int3& size, int count, bool is_half_space) {
  std::vector<int32_t> slots;
  for (int32_t slot = 0; slot < PointsOf(size); ++slot) {
    const int x = slot % size[0], y = slot / size[0] % size[1], z = slot / size[0] / size[1];
    const bool is_negative = x != 0 ? 2 * x > size[0] : y != 0 ? 2 * y > size[1] : 2 * z > size[2];
    if (!is_half_space || !is_negative) slots.push_back(slot);
  }
  std::ranges::shuffle(slots, generator_);

  Field field = {size};
  std::vector<std::span<const int32_t>> lists;
  for (std::span<const int32_t> rest = slots; count > 0; --count) {
    const size_t length = count > 1 ? Below(static_cast<int>(rest.size()) + 1) : rest.size();
    lists.push_back(rest.first(length));
    field.coefficients.push_back(Values(2 * std::ssize(lists.back())));
    rest = rest.subspan(length);
  }
  field.waves = &waves_.emplace_back(Waves::Create(size, lists).value());
  DeviceArray& table = *tables_.emplace_back(worker_.arrays->NewArray());
  field.entries = field.waves->CopyToDevice(*worker_.arrays, table).value();
  return field;
}

Mat3 RandomFields::Reciprocal() {
  Mat3 matrix;
  for (int k = 0; k < 3; ++k) {
    std::ranges::transform(Values(3), matrix[k].begin(), [](double value) { return value / 8; });
    matrix[k][k] += 0.5;
  }
  return matrix;
}

std::vector<double> RandomFields::ValuesOf(const Field& field) {
  std::vector<double> values;
  for (const Box& box : field.boxes)
    values.insert(values.end(), box.values.begin(), box.values.end());
  for (const std::span<double> list : field.coefficients)
    values.insert(values.end(), list.begin(), list.end());
  return values;
}

}  // namespace rankmux::pw
