// The methods of Engine, for any Steps.

#ifndef RANKMUX_KERNELS_DENSE_ROUTINES_H_
#define RANKMUX_KERNELS_DENSE_ROUTINES_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "kernels/dense/engine.h"
#include "kernels/dense/steps.h"

namespace rankmux::dense {

// A product is cut into tiles that take at most `room` bytes.
absl::StatusOr<Outcome> RunRoutine(const Call& call, Steps& steps, uint64_t room = UINT64_MAX);

absl::StatusOr<Outcome> GatherWhole(const Matrix& matrix, bool is_complex, DeviceSpan to,
                                    Steps& steps);

}  // namespace rankmux::dense

#endif  // RANKMUX_KERNELS_DENSE_ROUTINES_H_
