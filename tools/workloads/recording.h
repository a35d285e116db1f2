// Recorded inputs and results, whichever kind of work and format of file they come from.

#ifndef RANKMUX_TOOLS_WORKLOADS_RECORDING_H_
#define RANKMUX_TOOLS_WORKLOADS_RECORDING_H_

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "capture/capture.h"

namespace rankmux::tools {

using Doubles = std::vector<double>;
using NamedArrays = std::map<std::string, Doubles>;

// The arrays that calls read and write, by their names in the file.
struct Recording {
  NamedArrays arrays;
  std::map<std::string, double> least_scales;  // For ScaledError, where an array's is not 1.

  // The contents of the same file, with some outputs replaced.
  std::function<std::string(const NamedArrays& outputs)> encode;
};

// Returns Recording::encode for a capture.
std::function<std::string(const NamedArrays&)> EncoderOf(
    const std::shared_ptr<const capture::Capture>& file);

// max |actual - expected| / max(least_scale, max |expected|), or infinity if either is not finite.
double ScaledError(std::span<const double> actual, std::span<const double> expected,
                   double least_scale = 1);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_WORKLOADS_RECORDING_H_
