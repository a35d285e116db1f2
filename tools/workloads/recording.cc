#include "tools/workloads/recording.h"

#include <algorithm>
#include <cmath>

namespace rankmux::tools {

std::function<std::string(const NamedArrays&)> EncoderOf(
    const std::shared_ptr<const capture::Capture>& file) {
  return [file](const NamedArrays& outputs) {
    capture::Capture copy = *file;
    for (const auto& [name, values] : outputs) copy.arrays().Overwrite(name, values);
    return copy.Encode();
  };
}

double ScaledError(std::span<const double> actual, std::span<const double> expected,
                   double least_scale) {
  double error = 0, scale = least_scale;
  for (size_t i = 0; i < expected.size(); ++i) {
    const double difference = std::abs(actual[i] - expected[i]);
    if (!std::isfinite(difference)) return INFINITY;
    error = std::max(error, difference);
    scale = std::max(scale, std::abs(expected[i]));
  }
  return error / scale;
}

}  // namespace rankmux::tools
