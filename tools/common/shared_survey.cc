#include "tools/common/shared_survey.h"

#include <glob.h>
#include <unistd.h>
#include <xxhash.h>

#include <fstream>
#include <span>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tools/common/child_daemon.h"
#include "tools/common/run_id.h"

namespace rankmux::tools {
namespace {

constexpr int kTurn = 1;  // The byte that is locked.

// Slurm may give each task one GPU by its cgroup. All of them then have CUDA_VISIBLE_DEVICES=0.
Words AllowedDeviceFiles() {
  glob_t found = {};
  glob("/dev/{nvidia*,nvidia-caps/*,dri/*}", GLOB_BRACE, nullptr, &found);
  Words allowed;
  for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
    if (access(path, R_OK) == 0) allowed.emplace_back(path);
  }
  globfree(&found);
  return allowed;
}

// The name has a hash of all that the survey depends on.
std::string FileName(const std::string& backend) {
  const std::string view = absl::StrFormat(
      "%s %s %s %s %s", RunId(), Installed("bin/rankmuxd").string(), backend,
      absl::StrJoin(DaemonEnvironment(), "\n"), absl::StrJoin(AllowedDeviceFiles(), " "));
  return absl::StrFormat("%ssurvey1-%016x", node::kOwnPrefix,
                         XXH3_64bits(view.data(), view.size()));
}

}  // namespace

SharedSurvey::SharedSurvey(const std::string& backend) {
  if (!IsTaskOfStep()) return;
  try {
    file_.emplace("", FileName(backend));
    for (int ms = 0; !has_turn_ && ms < 1000 * (ChildDaemon::kSurveySeconds + 5); ms += 2) {
      has_turn_ = TryLockByte(file_->file(), kTurn, node::LockMode::kExclusive);
      if (!has_turn_) usleep(2000);
    }
    std::ifstream text(file_->path());
    if (text.peek() == EOF) return;
    EndTurn();
    earlier_ = nlohmann::json::parse(text);
  } catch (const std::exception&) {
    file_.reset();
    has_turn_ = false;
  }
}

void SharedSurvey::Publish(const nlohmann::json& survey) const {
  if (has_turn_)
    std::ofstream(file_->path()) << survey.dump(-1, ' ', false,
                                                nlohmann::json::error_handler_t::replace);
}

void SharedSurvey::EndTurn() {
  if (std::exchange(has_turn_, false)) LockByte(file_->file(), kTurn, node::LockMode::kUnlocked);
}

}  // namespace rankmux::tools
