#include "tools/run/options.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "node/job_directory.h"
#include "proto/wire.h"
#include "tools/common/bad_input.h"

namespace rankmux::tools {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 3> kModes = {"auto", "all", "none"};

// Takes a list of MODE and KIND=MODE, of which later ones win.
void SetModes(std::string_view list, RunOptions& options) {
  for (const std::string_view item : absl::StrSplit(list, ',')) {
    const size_t equals = item.find('=');
    const bool names_kind = equals != std::string_view::npos;
    const std::string mode(absl::StripAsciiWhitespace(names_kind ? item.substr(equals + 1) : item));
    if (std::ranges::count(kModes, mode) == 0)
      throw CLI::ValidationError(
          "--offload", "the mode \"" + mode + "\" is none of " + absl::StrJoin(kModes, ", "));
    if (!names_kind) {
      options.modes.fill(mode);
      continue;
    }
    const std::string kind(absl::StripAsciiWhitespace(item.substr(0, equals)));
    const auto* known = std::ranges::find(node::kKindNames, kind);
    if (known == node::kKindNames.end())
      throw CLI::ValidationError("--offload", "the kind \"" + kind + "\" is none of " +
                                                  absl::StrJoin(node::kKindNames, ", "));
    options.modes[known - node::kKindNames.begin()] = mode;
  }
}

std::string PrepareRecording(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
  if (error) throw BadInput("--record " + folder + ": " + error.message());
  return fs::absolute(folder);
}

std::string PrepareSummary(const std::string& pattern) {
  const fs::path path = fs::absolute(absl::StrReplaceAll(pattern, {{"%h", node::HostName()}}));
  std::error_code missing;
  if (fs::is_directory(path, missing))
    throw BadInput("--summary " + pattern + ": it is a directory");
  if (access((fs::is_other(path, missing) ? path : path.parent_path() / ".").c_str(), W_OK) != 0)
    throw BadInput("--summary " + pattern + ": " + std::strerror(errno));
  return path;
}

}  // namespace

void AddRunFlags(CLI::App& verb, RunOptions& options) {
  verb.usage("rankmux run [OPTIONS] -- COMMAND [ARGUMENT...]");
  verb.add_option("--backend", options.backend, "With --cp2k, auto takes a GPU or nothing")
      ->check(CLI::IsMember(wire::kBackends));
  CLI::Option* cp2k =
      verb.add_flag("--cp2k", options.cp2k,
                    "Take over CP2K's grid work, products, FFTs, functionals and dense matrices");
  verb.add_option_function<std::string>(
          "--offload", [&](const std::string& list) { SetModes(list, options); },
          "auto (where it pays), all or none: for every kind, or as in grid=all,dbm=none")
      ->type_name("[KIND=]MODE,...")
      ->trigger_on_parse()
      ->needs(cp2k);
  verb.add_option_function<std::string>(
          "--dbm", [&](const std::string& mode) { SetModes("dbm=" + mode, options); },
          "The same as --offload dbm=MODE")
      ->check(CLI::IsMember({"auto", "all", "none"}))
      ->trigger_on_parse()
      ->needs(cp2k);
  verb.add_flag(
          "--all-ranks", options.all_ranks,
          "Serve calls that span nodes. Every rank must run under rankmux, with the same flags")
      ->needs(cp2k);
  verb.add_flag("--try-release", options.try_release,
                "Treat a CP2K that rankmux does not know like the release before it; it may crash")
      ->needs(cp2k);
  verb.add_flag("--strict", options.strict, "Fail where CP2K would do that work itself")
      ->needs(cp2k);
  verb.add_flag("--verify", options.verify, "Let CP2K repeat every served call, and compare")
      ->needs(cp2k);
  verb.add_option("--record", options.record, "Write captures of CP2K's calls")
      ->type_name("DIR")
      ->needs(cp2k);
  verb.add_option("--summary", options.summary,
                  "Write this node's counts as JSON; %h becomes the host")
      ->type_name("FILE");
}

RunOptions Completed(RunOptions options) {
  if (options.command.empty())
    throw BadInput("run needs a command: rankmux run [FLAG...] -- COMMAND");
  if (!options.record.empty()) options.record = PrepareRecording(options.record);
  if (!options.summary.empty()) options.summary = PrepareSummary(options.summary);
  return options;
}

}  // namespace rankmux::tools
