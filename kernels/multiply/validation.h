#ifndef RANKMUX_KERNELS_MULTIPLY_VALIDATION_H_
#define RANKMUX_KERNELS_MULTIPLY_VALIDATION_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/multiply/task.h"

namespace rankmux::multiply {

// The tasks that are not empty, in the order of their keys, or an error that names a bad one. Two
// C blocks must be the same or apart. `tasks` must not change meanwhile.
absl::StatusOr<std::vector<Task>> CheckAndSort(std::span<const Task> tasks, const Lengths& lengths);

}  // namespace rankmux::multiply

#endif  // RANKMUX_KERNELS_MULTIPLY_VALIDATION_H_
