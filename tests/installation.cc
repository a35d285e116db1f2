#include "tests/installation.h"

#include <utility>

namespace rankmux::testing {

Outcome Rankmux(const Words& arguments) {
  const std::string temporary = NewFolder();
  const Outcome outcome =
      Process(Words{Installed("bin/rankmux")} + arguments, {"TMPDIR=" + temporary}).Wait();
  EXPECT_TRUE(std::filesystem::is_empty(temporary)) << "something is left in " << temporary;
  return outcome;
}

void PrintTo(const Outcome& outcome, std::ostream* out) {
  *out << "exit status " << outcome.status << "\n" << outcome.out << outcome.err;
}

RunningDaemon::RunningDaemon(const Words& flags, std::string directory)
    : directory_(std::move(directory)),
      process_(Words{Installed("bin/rankmuxd")} + flags, environment()) {
  EXPECT_TRUE(Eventually([&] { return Rankmux({"status"}).status == 0; }));
}

Outcome RunningDaemon::Rankmux(const Words& arguments) const {
  return Process(Words{Installed("bin/rankmux")} + arguments, environment()).Wait();
}

nlohmann::json RunningDaemon::Status() const {
  return nlohmann::json::parse(Rankmux({"status", "--json"}).out);
}

}  // namespace rankmux::testing
