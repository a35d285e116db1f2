// Holds a back end to the reference on a few seeded problems of each kind.

#ifndef RANKMUX_KERNELS_SELF_TEST_H_
#define RANKMUX_KERNELS_SELF_TEST_H_

#include <cstdint>
#include <functional>
#include <string_view>

#include "absl/status/status.h"
#include "kernels/backend.h"

namespace rankmux {

enum class SelfTest : uint8_t {
  kShort,  // Small problems, for every start.
  kFull,   // Also the kernels for high degrees, large blocks and long sums.
};

// Calls passed(what) for each case, and stops with an error that names the first one that fails.
absl::Status Run(SelfTest test, Backend& tested, Backend& reference,
                 const std::function<void(std::string_view)>& passed);

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_SELF_TEST_H_
