#include "kernels/backend/self_test.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "base/status.h"

namespace rankmux {
namespace {

// Relative to the largest value of an output, or to 1 if that is larger.
constexpr double kTolerance = 1e-12;

absl::Status Check(const SelfTestCase& test, Worker& tested, Worker& reference) {
  ASSIGN_OR_RETURN(const auto actual, test.compute(tested));
  ASSIGN_OR_RETURN(const auto expected, test.compute(reference));
  for (size_t a = 0; a < expected.size(); ++a) {
    double scale = 1;
    for (const double value : expected[a]) scale = std::max(scale, std::abs(value));
    for (size_t i = 0; i < expected[a].size(); ++i) {
      if (std::abs(actual[a][i] - expected[a][i]) <= kTolerance * scale) continue;
      return absl::InternalError(absl::StrFormat("element %d of output %d is %.17g, not %.17g", i,
                                                 a, actual[a][i], expected[a][i]));
    }
  }
  return absl::OkStatus();
}

// The short cases of all kinds come first.
std::vector<SelfTestCase> CasesOf(SelfTest test, const Backend& backend) {
  std::vector<SelfTestCase> cases;
  for (const std::string& kind : backend.kinds()) {
    std::ranges::copy_if(SelfTestRegistration::All().at(kind), std::back_inserter(cases),
                         [&](const SelfTestCase& each) { return each.first_in <= test; });
  }
  std::ranges::stable_sort(cases, {}, &SelfTestCase::first_in);
  return cases;
}

}  // namespace

absl::Status RunSelfTest(SelfTest test, Backend& tested, Backend& reference,
                         const std::function<void(std::string_view)>& passed) {
  Worker tested_worker = tested.NewWorker(), reference_worker = reference.NewWorker();
  for (const SelfTestCase& each : CasesOf(test, tested)) {
    const absl::Status status = Check(each, tested_worker, reference_worker);
    if (absl::IsUnimplemented(status)) continue;
    if (!status.ok()) {
      return absl::InternalError(absl::StrFormat(
          "%s fails its self-test of %s: %s", tested.device_name(), each.name, status.message()));
    }
    passed(each.name);
  }
  return absl::OkStatus();
}

}  // namespace rankmux
