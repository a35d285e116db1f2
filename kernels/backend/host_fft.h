// Three-dimensional FFTs of real grids in host memory, from the transforms of Armadillo.

#ifndef RANKMUX_KERNELS_BACKEND_HOST_FFT_H_
#define RANKMUX_KERNELS_BACKEND_HOST_FFT_H_

#include <array>
#include <complex>
#include <cstdint>
#include <functional>

namespace rankmux {

// Calls work(i) for each i below `count`, on any threads.
using ParallelFor = std::function<void(int count, const std::function<void(int)>& work)>;

// x runs fastest, and a spectrum has size[0] / 2 + 1 elements along it. Neither direction
// normalises. BackwardFft destroys the spectrum.
void ForwardFft(const std::array<int32_t, 3>& size, const double* grid,
                std::complex<double>* spectrum, const ParallelFor& for_each);
void BackwardFft(const std::array<int32_t, 3>& size, std::complex<double>* spectrum, double* grid,
                 const ParallelFor& for_each);

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_HOST_FFT_H_
