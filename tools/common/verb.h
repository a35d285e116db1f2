// Each verb of the rankmux command has its own flags, and registers itself under its name:
//
//   const VerbRegistration kVerb("bench grid", {"Time grid calls", AddFlags, BenchGrid});

#ifndef RANKMUX_TOOLS_COMMON_VERB_H_
#define RANKMUX_TOOLS_COMMON_VERB_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "base/registry.h"

namespace rankmux::tools {

struct Verb {
  using Command = std::vector<std::string>;

  // `run` returns the exit status, or throws. If Options has a member `command`, that gets the
  // words after "--", which the parser never sees.
  template <class Options>
  Verb(const char* purpose, void (*add_flags)(CLI::App&, Options&), int (*run)(const Options&))
      : purpose(purpose), takes_command(requires(Options options) { options.command; }) {
    define = [=](CLI::App& verb, [[maybe_unused]] const Command& command) {
      const auto options = std::make_shared<Options>();
      if constexpr (requires { options->command; }) options->command = command;
      add_flags(verb, *options);
      return [=] { return run(*options); };
    };
  }

  const char* purpose;
  bool takes_command;

  // Adds the flags to the parser, and returns what to call once that has chosen this verb.
  std::function<std::function<int()>(CLI::App&, const Command&)> define;
};

using VerbRegistration = Registration<Verb>;

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_VERB_H_
