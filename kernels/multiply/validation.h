#ifndef RANKMUX_KERNELS_MULTIPLY_VALIDATION_H_
#define RANKMUX_KERNELS_MULTIPLY_VALIDATION_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/multiply/task.h"

namespace rankmux::multiply {

// Returns the tasks that are not empty, sorted by KeyOf, or an error that names a bad one. Any two
// C blocks must be identical or disjoint. `tasks` must not change during the call.
absl::StatusOr<std::vector<Task>> CheckAndSort(std::span<const Task> tasks, const Lengths& lengths);

}  // namespace rankmux::multiply

#endif  // RANKMUX_KERNELS_MULTIPLY_VALIDATION_H_
