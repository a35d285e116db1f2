// librankmux.so as a simulation code meets it.

#include <string_view>

#include "absl/strings/str_split.h"
#include "tests/support/installation.h"
#include "tests/support/sanitizer.h"

namespace rankmux::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::IsEmpty;
using ::testing::Not;

Words LinesOf(const Words& command) {
  return absl::StrSplit(Process(command).Wait().out, '\n', absl::SkipEmpty());
}

TEST(Library, ServesAProgramInC) {
  const RunningDaemon daemon;
  const Outcome outcome = Process({"tests/mocks/c_rank"}, daemon.environment()).Wait();
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_EQ(outcome.out, "1.968701\n");
}

TEST(Library, SaysWhereItFoundNoDaemon) {
  const std::string folder = NewFolder();
  EXPECT_THAT(Process({"tests/mocks/c_rank"}, {"RANKMUX_DIR=" + folder}).Wait(),
              Exits(1, "no daemon answers in " + folder));
}

TEST(Library, NeedsOnlyGlibc) {
  if (kSanitized) GTEST_SKIP() << "it needs the sanitizers' libraries too";
  for (const std::string library : {"lib/librankmux.so.1", "lib/librankmux_cp2k.so"}) {
    EXPECT_THAT(
        LinesOf({"ldd", Installed(library)}),
        AllOf(Not(IsEmpty()), Each(ContainsRegex("vdso|ld-linux|lib(c|m|dl|pthread)\\.so"))));
  }
}

TEST(Library, ExportsOnlyItsOwnSymbols) {
  EXPECT_THAT(LinesOf({"nm", "--dynamic", "--defined-only", Installed("lib/librankmux.so.1")}),
              AllOf(Not(IsEmpty()), Each(HasSubstr(" T rankmux_"))));
}

}  // namespace
}  // namespace rankmux::testing
