// Runs of CP2K on variants of inputs/water.inp.

#ifndef RANKMUX_TESTS_CP2K_WATER_FIXTURE_H_
#define RANKMUX_TESTS_CP2K_WATER_FIXTURE_H_

#include <string>
#include <utility>
#include <vector>

#include "tests/cp2k/cp2k_fixture.h"

namespace rankmux::testing {

using Edit = std::pair<std::string, std::string>;

// Adds lines at the end of a section.
inline Edit In(const std::string& section, const std::string& lines) {
  return {"&END " + section + "\n", lines + "\n&END " + section + "\n"};
}
inline Edit NoStress() { return {"STRESS_TENSOR", "#"}; }
inline Edit NoStressSection() { return {"&STRESS_TENSOR\n    &END STRESS_TENSOR", ""}; }

class WaterTest : public Cp2kTest {
 protected:
  static Cp2kRun Water(int ranks, std::vector<Edit> edits = {}) {
    return {.input = "water", .ranks = ranks, .grid_section = "", .edits = std::move(edits)};
  }

  // Returns what the summary says of the kinds, and leaves the messages in `messages_`.
  nlohmann::json RunRightly(const Cp2kRun& run, const Words& launcher) {
    fs::path out;
    const Outcome outcome = Start(run, launcher, out)->Wait();
    messages_ = outcome.err;
    EXPECT_THAT(outcome, Succeeds()) << ReadFile(out);
    ExpectLikePlain(run, out);
    return nlohmann::json::parse(ReadFile(summary_))["kinds"];
  }

  const std::string summary_ = NewFolder() / "summary.json";
  std::string messages_;
};

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_CP2K_WATER_FIXTURE_H_
