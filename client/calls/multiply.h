#ifndef RANKMUX_CLIENT_CALLS_MULTIPLY_H_
#define RANKMUX_CLIENT_CALLS_MULTIPLY_H_

#include "rankmux/rankmux.h"

namespace rankmux::client {

// For benchmarks: adds a batch 1 + extra_repeats times, grouping it once or each time, and returns
// the seconds that all those kernels took. Throws rankmux::Error.
double TimeMultiply(rankmux_client* client, const rankmux_multiply_desc& desc, int extra_repeats,
                    bool regroup);

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CALLS_MULTIPLY_H_
