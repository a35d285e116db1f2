#include "kernels/backend/host_fft.h"

#include <algorithm>
#include <armadillo>

namespace rankmux {
namespace {

using Size = std::array<int32_t, 3>;
using Complex = std::complex<double>;

enum class Direction : uint8_t { kForward, kBackward };

// A matrix of one row is returned as it is: Armadillo would transform it along that row. The
// backward direction conjugates twice, because arma::ifft would normalise.
arma::cx_mat TransformColumns(const arma::cx_mat& lines, Direction direction) {
  if (lines.n_rows == 1) return lines;
  if (direction == Direction::kForward) return arma::fft(lines);
  return arma::conj(TransformColumns(arma::conj(lines), Direction::kForward));
}

// Transforms `count` neighbouring lines in place, whose elements lie `stride` apart.
void TransformAcross(Complex* first, int count, int length, int64_t stride, Direction direction) {
  arma::cx_mat lines(length, count, arma::fill::none);
  for (int j = 0; j < length; ++j) {
    for (int i = 0; i < count; ++i) lines.at(j, i) = first[j * stride + i];
  }
  lines = TransformColumns(lines, direction);
  for (int j = 0; j < length; ++j) {
    for (int i = 0; i < count; ++i) first[j * stride + i] = lines.at(j, i);
  }
}

void TransformAlongZ(const Size& size, Complex* spectrum, Direction direction,
                     const ParallelFor& for_each) {
  const int half = size[0] / 2 + 1;
  for_each(size[1], [&](int y) {
    TransformAcross(spectrum + int64_t{y} * half, half, size[2], int64_t{half} * size[1],
                    direction);
  });
}

}  // namespace

void ForwardFft(const Size& size, const double* grid, Complex* spectrum,
                const ParallelFor& for_each) {
  const int nx = size[0], ny = size[1], half = nx / 2 + 1;
  for_each(size[2], [&](int64_t z) {
    arma::cx_mat rows(nx, ny, arma::fill::none);
    std::copy_n(grid + z * nx * ny, rows.n_elem, rows.memptr());
    rows = TransformColumns(rows, Direction::kForward);
    Complex* plane = spectrum + z * half * ny;
    for (int64_t y = 0; y < ny; ++y) std::copy_n(rows.colptr(y), half, plane + y * half);
    TransformAcross(plane, half, ny, half, Direction::kForward);
  });
  TransformAlongZ(size, spectrum, Direction::kForward, for_each);
}

void BackwardFft(const Size& size, Complex* spectrum, double* grid, const ParallelFor& for_each) {
  const int nx = size[0], ny = size[1], half = nx / 2 + 1;
  TransformAlongZ(size, spectrum, Direction::kBackward, for_each);
  for_each(size[2], [&](int64_t z) {
    Complex* plane = spectrum + z * half * ny;
    TransformAcross(plane, half, ny, half, Direction::kBackward);
    arma::cx_mat rows(nx, ny, arma::fill::none);
    for (int64_t y = 0; y < ny; ++y) {
      const Complex* row = plane + y * half;
      for (int x = 0; x < nx; ++x) rows.at(x, y) = x < half ? row[x] : std::conj(row[nx - x]);
    }
    rows = TransformColumns(rows, Direction::kBackward);
    std::ranges::transform(rows, grid + z * nx * ny, [](Complex value) { return value.real(); });
  });
}

}  // namespace rankmux
