// What the CPU and the GPU do at each point of a box, a grid or a spectrum.
//
// A spectrum is what an FFT makes of a real grid: the waves with the slots x <= size[0] / 2. The
// others are their conjugates. A sum of waves need not have that symmetry, since a coarse grid of
// even size N has the wave -N/2 but not +N/2. So a WaveSum is defined for every wave, and is made
// symmetric only on its way to a real grid, which is the same as taking the real part there.

#ifndef RANKMUX_KERNELS_PW_POINTS_H_
#define RANKMUX_KERNELS_PW_POINTS_H_

#include <array>
#include <cstdint>

#include "kernels/backend/host_device.h"
#include "kernels/pw/field.h"
#include "kernels/pw/stencil.h"

namespace rankmux::pw {

struct alignas(16) Complex {
  double re, im;
};

constexpr Int3 SpectrumSize(const Int3& size) { return {size[0] / 2 + 1, size[1], size[2]}; }

RANKMUX_HOST_DEVICE int32_t IndexOf(const Int3& point, const Int3& size) {
  return (point[2] * size[1] + point[1]) * size[0] + point[0];
}

RANKMUX_HOST_DEVICE Int3 PointAt(int32_t index, const Int3& size) {
  return {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
}

// A Box whose values are on the device.
struct PlacedBox {
  Int3 first, extent;
  double* values;
};

// The sum of all that the boxes hold for one point of the grid, in a fixed order.
RANKMUX_HOST_DEVICE double FoldAt(int32_t index, const Int3& size, const PlacedBox* boxes,
                                  int count) {
  const Int3 point = PointAt(index, size);
  double sum = 0;
  for (const PlacedBox* box = boxes; box < boxes + count; ++box) {
    const auto first_image = [&](int a) {
      return point[a] - box->first[a] + (point[a] < box->first[a] ? size[a] : 0);
    };
    for (int x = first_image(0); x < box->extent[0]; x += size[0]) {
      for (int y = first_image(1); y < box->extent[1]; y += size[1]) {
        for (int z = first_image(2); z < box->extent[2]; z += size[2])
          sum += box->values[IndexOf({x, y, z}, box->extent)];
      }
    }
  }
  return sum;
}

// Fills one value of a box from the grid.
RANKMUX_HOST_DEVICE void SpreadAt(int32_t index, const PlacedBox& box, const Int3& size,
                                  const double* grid) {
  Int3 point = PointAt(index, box.extent);
  for (int a = 0; a < 3; ++a) point[a] = (box.first[a] + point[a]) % size[a];
  box.values[index] = grid[IndexOf(point, size)];
}

// The Miller indices of a slot. They run from -(size / 2).
RANKMUX_HOST_DEVICE Int3 WaveAt(Int3 slot, const Int3& size) {
  for (int a = 0; a < 3; ++a) slot[a] -= 2 * slot[a] >= size[a] ? size[a] : 0;
  return slot;
}

RANKMUX_HOST_DEVICE Int3 Opposite(Int3 slot, const Int3& size) {
  for (int a = 0; a < 3; ++a) slot[a] = slot[a] > 0 ? size[a] - slot[a] : 0;
  return slot;
}

// One term of a WaveSum: a spectrum, or the ranks' lists of coefficients.
struct WaveSource {
  // Zero if the grid lacks this wave.
  RANKMUX_HOST_DEVICE Complex At(const Int3& m) const {
    Int3 slot = m;
    for (int a = 0; a < 3; ++a) {
      if (2 * m[a] < -size[a] || 2 * m[a] >= size[a]) return {};
      slot[a] += m[a] < 0 ? size[a] : 0;
    }
    int32_t entry = 0;
    if (entries != nullptr) {
      entry = entries[IndexOf(slot, size)];
    } else if (2 * slot[0] <= size[0]) {
      entry = IndexOf(slot, SpectrumSize(size));
    } else {
      entry = ~IndexOf(Opposite(slot, size), SpectrumSize(size));
    }
    const Complex value = values[entry < 0 ? ~entry : entry];
    return {scale * value.re, scale * (entry < 0 ? -value.im : value.im)};
  }

  Int3 size;
  int derivative;
  double scale;
  const Complex* values;
  const int32_t* entries;  // As in Waves. Null for a spectrum.
};

// A function in reciprocal space, as the grid of this `size` sees it.
struct WaveSum {
  RANKMUX_HOST_DEVICE Complex At(const Int3& slot) const {
    const Int3 m = WaveAt(slot, size);
    Complex sum = {};
    for (int i = 0; i < num_sources; ++i) {
      const Complex term = Differentiate(sources[i].At(m), sources[i].derivative, m);
      sum = {sum.re + term.re, sum.im + term.im};
    }
    const double factor = scale * Smoothing(smoothing, m, size);
    return Differentiate({factor * sum.re, factor * sum.im}, derivative, m);
  }

  // An element of the spectrum whose inverse FFT is the real part of this function.
  RANKMUX_HOST_DEVICE Complex InSpectrum(int32_t index) const {
    const Int3 slot = PointAt(index, SpectrumSize(size));
    const Complex own = At(slot), opposite = At(Opposite(slot, size));
    return {(own.re + opposite.re) / 2, (own.im - opposite.im) / 2};
  }

  // Writes the coefficient of one slot, if the ranks list it.
  RANKMUX_HOST_DEVICE void ListAt(int32_t slot, const int32_t* entries, Complex* lists) const {
    if (entries[slot] >= 0) lists[entries[slot]] = At(PointAt(slot, size));
  }

  RANKMUX_HOST_DEVICE Complex Differentiate(Complex value, int direction, const Int3& m) const {
    if (direction == kNoDerivative) return value;
    const double number = differentiation.WaveNumber(direction, m, size);
    return {-number * value.im, number * value.re};
  }

  Int3 size;
  Differentiation differentiation;

  // These three apply to the whole sum. `smoothing` is the c of Smoothing.
  int derivative = kNoDerivative;
  double scale = 1;
  double smoothing = 0;

  int num_sources = 0;
  std::array<WaveSource, kMaxTerms> sources = {};
};

}  // namespace rankmux::pw

#endif  // RANKMUX_KERNELS_PW_POINTS_H_
