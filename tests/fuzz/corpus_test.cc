// Replays a target's corpus. The inputs whose names start with "bad" must be refused.

#include <filesystem>

#include "gtest/gtest.h"
#include "tests/fuzz/target.h"
#include "tests/support/process.h"

namespace rankmux::testing {
namespace {

TEST(Corpus, GoodInputsAreAcceptedAndBadOnesRefused) {
  int inputs = 0;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(CORPUS)) {
    EXPECT_NE(Accepts(ReadFile(path)), path.filename().string().starts_with("bad")) << path;
    ++inputs;
  }
  EXPECT_GT(inputs, 1);
}

}  // namespace
}  // namespace rankmux::testing
