#ifndef RANKMUX_BASE_RANDOM_VALUES_H_
#define RANKMUX_BASE_RANDOM_VALUES_H_

#include <cstdint>
#include <random>
#include <vector>

namespace rankmux {

// Uniform in [-1, 1), and the same for the same seed. For tests and self-tests.
inline std::vector<double> RandomValues(uint32_t seed, int64_t size) {
  std::mt19937 generator(seed);
  std::vector<double> values(size);
  for (double& value : values) value = std::uniform_real_distribution<double>(-1, 1)(generator);
  return values;
}

}  // namespace rankmux

#endif  // RANKMUX_BASE_RANDOM_VALUES_H_
