// What the seams share when they let CP2K repeat a call.

#ifndef RANKMUX_CLIENT_CP2K_VERIFICATION_H_
#define RANKMUX_CLIENT_CP2K_VERIFICATION_H_

#include <span>

#include "client/cp2k/session.h"

namespace rankmux::cp2k {

// Whether --verify is set.
bool IsVerifying();

// The largest absolute value, or difference. Where only one is NaN the difference is infinite.
double LargestOf(std::span<const double> values);
double LargestDifference(std::span<const double> ours, std::span<const double> cp2ks);

// How a served call compares with CP2K's own routine.
struct Comparison {
  double difference = 0;  // Relative to the largest value, or to 1 if that is larger.
  bool is_wrong = false;
};

// Adds it to the summary, and warns of a wrong result. `consequence` is for that warning.
void Report(Kind kind, const Comparison& comparison, const char* consequence);

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_VERIFICATION_H_
