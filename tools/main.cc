// The rankmux command. Its verbs register themselves; see tools/common/verb.h.

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>

#include "CLI/CLI.hpp"
#include "absl/log/initialize.h"
#include "absl/strings/strip.h"
#include "proto/version.h"
#include "tools/common/output.h"
#include "tools/common/ranks.h"
#include "tools/common/verb.h"

namespace rankmux::tools {
namespace {

// Removes "--" and the words after it from the arguments, and returns those words.
Verb::Command TakeCommand(int& argc, char** argv) {
  const Verb* verb = argc > 1 ? VerbRegistration::Find(argv[1]) : nullptr;
  if (verb == nullptr || !verb->takes_command) return {};
  char** const end = argv + argc;
  char** const separator = std::find(argv, end, std::string_view("--"));
  argc = static_cast<int>(separator - argv);
  return {std::min(separator + 1, end), end};
}

int Main(int argc, char** argv) {
  const Verb::Command command = TakeCommand(argc, argv);
  CLI::App app("Talks to rankmuxd, the daemon that computes for all ranks of a node.", "rankmux");
  app.footer("Exit status: 0 done, 1 a wrong result or a failure, 2 bad usage or bad input.");
  app.set_version_flag("--version", std::string("rankmux ") + wire::kVersion);
  app.option_defaults()->always_capture_default();
  app.require_subcommand(1);
  CLI::App* bench = app.add_subcommand("bench", "Measure speed")->require_subcommand(1);

  std::function<int()> chosen;
  for (const auto& [full_name, verb] : VerbRegistration::All()) {
    std::string_view name = full_name;
    CLI::App* parent = absl::ConsumePrefix(&name, "bench ") ? bench : &app;
    CLI::App* parser = parent->add_subcommand(std::string(name), verb.purpose);
    parser->callback([&chosen, run = verb.define(*parser, command)] { chosen = run; });
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  absl::InitializeLog();  // Without it, gRPC logs every daemon that stops.
  return chosen();
}

}  // namespace
}  // namespace rankmux::tools

int main(int argc, char** argv) try {
  return rankmux::tools::Main(argc, argv);
} catch (const std::exception& error) {
  rankmux::tools::PrintError(error.what());
  return rankmux::tools::ExitStatusOf(error);
}
