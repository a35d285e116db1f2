// Checks a back end against the reference, on a few seeded problems of each kind that it has.

#ifndef RANKMUX_KERNELS_BACKEND_SELF_TEST_H_
#define RANKMUX_KERNELS_BACKEND_SELF_TEST_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/registry.h"
#include "kernels/backend/backend.h"

namespace rankmux {

enum class SelfTest : uint8_t {
  kShort,  // Small problems, for every start on hardware that the kernels have never run on.
  kFull,   // Also the kernels for high degrees, large blocks and long sums.
};

struct SelfTestCase {
  using Outputs = absl::StatusOr<std::vector<std::vector<double>>>;

  SelfTest first_in;  // The full test includes the short one.
  std::string name;

  // Called with a worker of each back end. It must make up the same inputs for both.
  std::function<Outputs(Worker&)> compute;
};

// Each kind registers its cases in kernels/KIND/self_test.cc, under the name of the kind.
using SelfTestRegistration = Registration<std::vector<SelfTestCase>>;

// Calls passed(name) for each case, and stops with an error that names the first one that fails.
// Cases that need a library which is not installed are left out.
absl::Status RunSelfTest(SelfTest test, Backend& tested, Backend& reference,
                         const std::function<void(std::string_view)>& passed);

}  // namespace rankmux

#endif  // RANKMUX_KERNELS_BACKEND_SELF_TEST_H_
