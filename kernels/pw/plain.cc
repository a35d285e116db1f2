#include "kernels/pw/plain.h"

#include <numbers>

#include "base/host_memory.h"
#include "kernels/pw/waves.h"

namespace rankmux::pw::plain {
namespace {

using ComplexGrid = std::vector<std::complex<double>>;

// Calls f(point) for the points first + (0..extent), x fastest.
template <class F>
void ForEachPoint(const Int3& first, const Int3& extent, F f) {
  for (int z = 0; z < extent[2]; ++z) {
    for (int y = 0; y < extent[1]; ++y) {
      for (int x = 0; x < extent[0]; ++x) f(Int3{first[0] + x, first[1] + y, first[2] + z});
    }
  }
}

template <class F>
void ForEachWave(const Int3& size, F f) {
  ForEachPoint({-(size[0] / 2), -(size[1] / 2), -(size[2] / 2)}, size, f);
}

// The index of a point, or the slot of a wave.
int64_t Wrapped(const Int3& point, const Int3& size) {
  int64_t index = 0;
  for (int a = 2; a >= 0; --a) index = index * size[a] + (point[a] % size[a] + size[a]) % size[a];
  return index;
}

// The sums over j of grid(j) exp(sign 2 pi i k . j / size), one axis at a time.
ComplexGrid Fourier(ComplexGrid grid, const Int3& size, int sign, Heartbeat& heartbeat) {
  for (int a = 0; a < 3; ++a) {
    ComplexGrid roots, sums;
    for (int j = 0; j < size[a]; ++j)
      roots.push_back(std::polar(1.0, sign * 2 * std::numbers::pi * j / size[a]));
    ForEachPoint({}, size, [&](const Int3& k) {
      std::complex<double>& sum = sums.emplace_back();
      Int3 j = k;
      for (j[a] = 0; j[a] < size[a]; ++j[a])
        sum += grid[Wrapped(j, size)] * roots[k[a] * j[a] % size[a]];
      heartbeat.Beat();
    });
    grid = sums;
  }
  return grid;
}

// The coefficients of all lists, end to end.
std::vector<double*> EntriesOf(const Field& field) {
  std::vector<double*> entries;
  for (size_t number = 0; number < field.coefficients.size(); ++number) {
    const std::span<double> list = field.coefficients[number];
    for (int64_t i = 0; i < field.waves->list_lengths()[number]; ++i)
      entries.push_back(list.empty() ? nullptr : &list[2 * i]);
  }
  return entries;
}

std::complex<double> At(const Coefficients& waves, const Int3& m) {
  const auto found = waves.find(m);
  return found != waves.end() ? found->second : 0;
}

}  // namespace

absl::Status CheckRoom(const Int3& size) {
  return CheckHostRoom("the reference", 512 * static_cast<double>(PointsOf(size)));
}

Values Fold(const Field& field) {
  Values values(PointsOf(field.size));
  for (const Box& box : field.boxes) {
    const double* next = box.values.data();
    ForEachPoint(box.first, box.extent,
                 [&](const Int3& point) { values[Wrapped(point, field.size)] += *next++; });
  }
  return values;
}

void Spread(const Values& values, const Field& field) {
  for (const Box& box : field.boxes) {
    double* next = box.values.data();
    ForEachPoint(box.first, box.extent,
                 [&](const Int3& point) { *next++ = values[Wrapped(point, field.size)]; });
  }
}

Coefficients Forward(const Values& values, const Int3& size, Heartbeat& heartbeat) {
  const ComplexGrid sums = Fourier({values.begin(), values.end()}, size, -1, heartbeat);
  Coefficients waves;
  ForEachWave(size, [&](const Int3& m) {
    waves[m] = sums[Wrapped(m, size)] / static_cast<double>(PointsOf(size));
  });
  return waves;
}

Values Backward(const Coefficients& waves, const Int3& size, Heartbeat& heartbeat) {
  ComplexGrid grid(PointsOf(size));
  ForEachWave(size, [&](const Int3& m) { grid[Wrapped(m, size)] = At(waves, m); });
  Values values;
  for (const std::complex<double> sum : Fourier(grid, size, 1, heartbeat))
    values.push_back(sum.real());
  return values;
}

Coefficients Read(const Field& field, Heartbeat& heartbeat) {
  if (field.is_real()) return Forward(Fold(field), field.size, heartbeat);
  const std::vector<double*> entries = EntriesOf(field);
  Coefficients waves;
  ForEachWave(field.size, [&](const Int3& m) {
    const int32_t entry = field.waves->entries()[Wrapped(m, field.size)];
    const double* pair = entries[entry < 0 ? ~entry : entry];
    waves[m] = {pair[0], entry < 0 ? -pair[1] : pair[1]};
  });
  return waves;
}

void Write(const Coefficients& waves, const Field& field, Heartbeat& heartbeat) {
  if (field.is_real()) return Spread(Backward(waves, field.size, heartbeat), field);
  const std::vector<double*> entries = EntriesOf(field);
  ForEachWave(field.size, [&](const Int3& m) {
    const int32_t entry = field.waves->entries()[Wrapped(m, field.size)];
    if (entry < 0 || entries[entry] == nullptr) return;
    entries[entry][0] = At(waves, m).real();
    entries[entry][1] = At(waves, m).imag();
  });
}

Coefficients Add(Coefficients sum, const Coefficients& term,
                 const std::function<std::complex<double>(const Int3&)>& factor) {
  for (const auto& [m, value] : term) sum[m] += factor(m) * value;
  return sum;
}

}  // namespace rankmux::pw::plain
