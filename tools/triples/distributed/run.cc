#include "tools/triples/distributed/run.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <stdexcept>
#include <thread>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/environment.h"
#include "base/system_limits.h"
#include "node/job_directory.h"
#include "tools/common/bad_input.h"
#include "tools/common/child_daemon.h"
#include "tools/common/shared_survey.h"
#include "tools/triples/distributed/failure.h"
#include "tools/triples/distributed/leader.h"
#include "tools/triples/distributed/part_process.h"

namespace rankmux::tools {
namespace {

using nlohmann::json;

// Ranks that list the same entry share that device. A CPU is shared by those of one daemon.
json VisibleDevices(const std::string& backend) {
  SharedSurvey shared(backend);
  json survey = shared.earlier().value_or(json());
  if (survey.is_null()) {
    ChildDaemon surveyor(backend);
    shared.Publish(survey = surveyor.ReadSurvey());
    surveyor.Dismiss();
  }
  if (survey.contains("error")) throw std::runtime_error(survey.value("error", ""));
  const Words chosen =
      absl::StrSplit(GetEnv("RANKMUX_DEVICES").value_or(""), ',', absl::SkipEmpty());
  json devices = json::array();
  for (const json& device : survey["devices"]) {
    if (!chosen.empty() && std::ranges::count(chosen, device["id"].get<std::string>()) == 0)
      continue;
    devices.push_back(
        {{"backend", survey["backend"]},
         {"id", device["id"]},
         {"is_gpu", device["is_gpu"]},
         {"where", node::HostName() + (device["is_gpu"] ? "" : node::JobDirectory())}});
  }
  if (devices.empty()) throw BadInput("RANKMUX_DEVICES names no device of this rank");
  return devices;
}

// What every rank does.
class Member {
 public:
  Member(const TriplesOptions& options, int rank) : options_(options), rank_(rank) {}

  // Returns whether the run is over.
  bool Step(double seconds) {
    if (!message_.contains("devices"))
      message_["devices"] = VisibleDevices(options_.daemon.backend);
    const json& leader = leader_file_.Read(seconds);
    if (is_listed_ && leader.empty()) return Leave();
    if (is_listed_ && leader["run"] != message_["run"])
      throw std::runtime_error("another job has begun to use " + options_.distribute);
    if (leader_file_.silence() > options_.wait_seconds) {
      throw std::runtime_error(absl::StrFormat(
          "rank 0 has not been heard of in %s for %g s. All ranks must see that folder",
          options_.distribute, options_.wait_seconds));
    }
    message_["run"] = leader.value("run", "");
    is_listed_ = json(leader.value(json::json_pointer("/members/" + std::to_string(rank_)), "")) ==
                 message_["member"];
    if (is_listed_ && leader.contains("error")) {
      has_run_failed_ = true;
      return Leave();
    }
    if (is_listed_ && leader.contains("parts")) Compute(leader["parts"]);
    if (!is_listed_ || !processes_.empty()) file_.Write(message_, seconds);
    return false;
  }

  bool has_run_failed() const { return has_run_failed_; }

  bool Leave() const {
    file_.Remove();
    return true;
  }

  void Fail(const std::exception& error) try {
    message_["run"] = is_listed_ ? message_["run"] : json(leader_file_.Read(0).value("run", ""));
    message_.update(FailureOf(error));
    file_.Write(message_, 0);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the first error counts.
  }

 private:
  void Compute(const json& parts) {
    for (int part = 0; part < std::ssize(parts); ++part) {
      if (parts[part]["rank"] != rank_) continue;
      TriplesOptions options = options_;
      options.part = {part, static_cast<int>(parts.size())};
      options.daemon.backend = parts[part]["device"]["backend"];
      options.daemon.device = parts[part]["device"]["id"];
      options.json = true;  // It then prints no heading.
      if (part > 0) options.report_percent = 0, options.report_tuples = 0;
      if (const auto& result = processes_.try_emplace(part, options).first->second.Poll())
        message_["results"][std::to_string(part)] = *result;
    }
  }

  const TriplesOptions& options_;
  const int rank_;
  MessageFile leader_file_ = LeaderFile(options_), file_ = MemberFile(options_, rank_);
  json message_ = {{"member", NewNonce()}};
  bool is_listed_ = false, has_run_failed_ = false;
  std::map<int, PartProcess> processes_;  // By part.
};

void MakeFolder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!std::filesystem::is_directory(folder) || access(folder.c_str(), W_OK) != 0)
    throw BadInput("--distribute: " + folder + " is no folder that can be written to");
}

}  // namespace

int ComputeDistributed(const TriplesOptions& options, node::Task task) {
  MakeFolder(options.distribute);
  std::optional<Leader> leader;
  if (task.index == 0) leader.emplace(options, task.count);
  Member member(options, task.index);
  try {
    // A short job ends soon, and a long one is easy on the file system.
    for (double pause = 0.002;; pause = std::min(1.05 * pause, 0.5)) {
      if (member.Step(pause)) return member.has_run_failed() ? 1 : 0;
      if (const std::optional<Result> sum = leader ? leader->Step(pause) : std::nullopt) {
        sum->Print(options);
        leader->Finish();
        member.Leave();
        return 0;
      }
      std::this_thread::sleep_for(std::chrono::duration<double>(pause));
    }
  } catch (const std::exception& error) {
    leader ? leader->Fail(CauseOf(error)) : member.Fail(error);
    throw;
  }
}

}  // namespace rankmux::tools
