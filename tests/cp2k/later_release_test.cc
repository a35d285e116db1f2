// Real CP2K, disguised as a release that the shim does not know yet.

#include "tests/cp2k/water_fixture.h"

namespace rankmux::testing {
namespace {

class LaterReleaseTest : public WaterTest {
 protected:
  // The kinds of work that were served.
  Words ServedWith(const Words& flags) {
    const Words disguise = {
        "env", "LD_PRELOAD=" + fs::absolute("tests/mocks/liblater_release.so").string()};
    const nlohmann::json kinds = RunRightly(
        Water(2), disguise + Launcher(Words{"--offload", "all", "--summary", summary_} + flags));
    Words served;
    for (const auto& [name, counts] : kinds.items()) {
      if (counts["served"] > 0) served.push_back(name);
    }
    return served;
  }
};

TEST_F(LaterReleaseTest, GetsWhatCanBeChecked) {
  EXPECT_EQ(ServedWith({}), (Words{"dbcsr", "dense", "grid"}));
  EXPECT_EQ(Occurrences(messages_, "this is CP2K version 2099.1"), 1) << messages_;
}

// The flag takes it for the last known release, whose layouts an earlier CP2K does not have.
TEST_F(LaterReleaseTest, GetsTheRestWithTheFlag) {
  const Outcome version = Process({Cp2k(), "--version"}, LocalMpi(NewFolder())).Wait();
  if (!absl::StrContains(version.out, "2026.2")) GTEST_SKIP() << "this is no CP2K 2026.2";
  EXPECT_EQ(ServedWith({"--try-release"}), (Words{"dbcsr", "dense", "grid", "pw", "xc"}));
}

}  // namespace
}  // namespace rankmux::testing
