// The installed programs and the test data. Daemons take the GPU if the machine has one.

#ifndef RANKMUX_TESTS_INSTALLATION_H_
#define RANKMUX_TESTS_INSTALLATION_H_

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tests/process.h"

// Declares `name` as the folder of the full data sets, or skips the test.
#define REQUIRE_FULL_DATA(name)                                                    \
  if (std::getenv("RANKMUX_TEST_DATA") == nullptr) {                               \
    GTEST_SKIP() << "RANKMUX_TEST_DATA is not set, so the full data is not there"; \
  }                                                                                \
  const std::filesystem::path name = std::getenv("RANKMUX_TEST_DATA")

namespace rankmux::testing {

using ::testing::HasSubstr;

inline std::string Installed(const std::string& file) {
  return std::filesystem::absolute("install/" + file);
}

inline std::string SmallCapture(const std::string& name) {
  return "tests/data/" + name + ".safetensors";
}

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Runs the rankmux command where no daemon is running.
Outcome Rankmux(const Words& arguments);

// Matches an Outcome with this status, whose stderr holds the text.
MATCHER_P2(Exits, status, complaint, "") {
  return arg.status == status && arg.err.find(complaint) != std::string::npos;
}
inline auto Succeeds() { return Exits(0, ""); }
void PrintTo(const Outcome& outcome, std::ostream* out);

// A rankmuxd that answers.
class RunningDaemon {
 public:
  explicit RunningDaemon(const Words& flags = {}, std::string directory = NewFolder() / "sockets");

  const std::string& directory() const { return directory_; }
  Words environment() const { return {"RANKMUX_DIR=" + directory_}; }
  Process& process() { return process_; }

  Outcome Rankmux(const Words& arguments) const;
  nlohmann::json Status() const;

 private:
  const std::string directory_;
  Process process_;
};

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_INSTALLATION_H_
