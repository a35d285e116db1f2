#ifndef RANKMUX_KERNELS_BACKEND_CEILINGS_STOPWATCH_H_
#define RANKMUX_KERNELS_BACKEND_CEILINGS_STOPWATCH_H_

#include <algorithm>
#include <chrono>
#include <cmath>

namespace rankmux {

// The shortest of a few runs of `work`, in seconds.
template <class Work>
double BestSeconds(Work work) {
  double best = INFINITY;
  for (int run = 0; run < 5; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    best = std::min(best, elapsed.count());
  }
  return best;
}

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_CEILINGS_STOPWATCH_H_
