#include "client/cp2k/verification.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <limits>
#include <string>

#include "base/environment.h"

namespace rankmux::cp2k {

bool IsVerifying() {
  static const bool is_set = GetEnv(node::kVerifyVariable).has_value();
  return is_set;
}

double LargestOf(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

double LargestDifference(std::span<const double> ours, std::span<const double> cp2ks) {
  double largest = 0;
  for (size_t i = 0; i < ours.size(); ++i) {
    if (std::isnan(ours[i]) != std::isnan(cp2ks[i])) return INFINITY;
    largest = std::max(largest, std::abs(ours[i] - cp2ks[i]));
  }
  return largest;
}

void Report(Kind kind, const Comparison& comparison, const char* consequence) {
  auto& counters = node::KindCounters::OfThisProcess()[kind];
  const double finite =
      std::fmin(comparison.difference, std::numeric_limits<double>::max());  // For JSON.
  double largest = counters.largest_difference;
  while (largest < finite && !counters.largest_difference.compare_exchange_weak(largest, finite)) {
  }
  if (!comparison.is_wrong) return;
  ++counters.wrong;
  std::array<char, 128> cause = {};
  std::snprintf(cause.data(), cause.size(),
                "a %s call does not give CP2K's own result (values differ by %.1e)",
                node::kKindNames[static_cast<size_t>(kind)], comparison.difference);
  WarnOnce(RunCounters::Warning::kDiffers, cause.data(), consequence, kind);
}

}  // namespace rankmux::cp2k
