#ifndef RANKMUX_TOOLS_BENCH_RANDOM_H_
#define RANKMUX_TOOLS_BENCH_RANDOM_H_

#include <algorithm>
#include <random>
#include <span>

namespace rankmux::tools {

// Values in -1..1 that follow from the length. A GPU draws more power, and so may run slower, on
// numbers that are not all alike.
inline void Randomize(std::span<double> values) {
  std::minstd_rand engine(values.size());
  std::ranges::generate(values, [&] { return static_cast<double>(engine()) / 0x1p30 - 1; });
}

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_BENCH_RANDOM_H_
