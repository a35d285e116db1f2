// The rankmux command. Its verbs register themselves; see tools/common/verb.h.

#include <algorithm>
#include <csignal>
#include <functional>
#include <string>
#include <string_view>

#include "CLI/CLI.hpp"
#include "absl/log/initialize.h"
#include "absl/strings/strip.h"
#include "base/system_limits.h"
#include "proto/version.h"
#include "tools/common/output.h"
#include "tools/common/ranks.h"
#include "tools/common/verb.h"

namespace rankmux::tools {
namespace {

bool TakesCommand(int argc, char** argv) {
  const Verb* verb = argc > 1 ? VerbRegistration::Find(argv[1]) : nullptr;
  return verb != nullptr && verb->takes_command;
}

// Removes "--" and the words after it from the arguments, and returns those words.
Verb::Command TakeCommand(int& argc, char** argv) {
  char** const end = argv + argc;
  char** const separator = std::find(argv, end, std::string_view("--"));
  argc = static_cast<int>(separator - argv);
  return {std::min(separator + 1, end), end};
}

int Main(int argc, char** argv) {
  const Verb::Command command =
      TakesCommand(argc, argv) ? TakeCommand(argc, argv) : Verb::Command();
  const bool lacks_separator = TakesCommand(argc, argv) && command.empty();

  // A write past `ulimit -f` is then an error like any other. A command must not inherit that.
  if (command.empty()) std::signal(SIGXFSZ, SIG_IGN);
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
    if (app.exit(error) == 0) return 0;
    if (lacks_separator)
      PrintError("the command must follow --, as in: rankmux run --cp2k -- cp2k.psmp -i FILE");
    return 2;
  }
  absl::InitializeLog();  // Without it, gRPC logs every daemon that stops.
  return chosen();
}

}  // namespace
}  // namespace rankmux::tools

int main(int argc, char** argv) try {
  const int status = rankmux::tools::Main(argc, argv);
  if (status == 0) rankmux::tools::FlushOutput();
  return status;
} catch (const std::exception& error) {
  rankmux::tools::PrintError(rankmux::CauseOf(error));
  return rankmux::tools::ExitStatusOf(error);
}
