#include "tools/triples/distributed/leader.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <stdexcept>

#include "absl/strings/str_format.h"
#include "tools/triples/checkpointer.h"
#include "tools/triples/distributed/failure.h"

namespace rankmux::tools {

using nlohmann::json;

MessageFile LeaderFile(const TriplesOptions& options) {
  return MessageFile(std::filesystem::path(options.distribute) / "rankmux-leader.json");
}

MessageFile MemberFile(const TriplesOptions& options, int rank) {
  return MessageFile(std::filesystem::path(options.distribute) /
                     absl::StrFormat("rankmux-rank-%d.json", rank));
}

Leader::Leader(const TriplesOptions& options, int ranks)
    : options_(options),
      file_(LeaderFile(options)),
      message_{{"run", NewNonce()}, {"members", json::object()}},
      devices_(ranks) {
  members_.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) members_.push_back(MemberFile(options, rank));
  file_.Write(message_, 0);
}

std::optional<Result> Leader::Step(double seconds) {
  if (results_.empty()) Meet(seconds);
  file_.Write(message_, seconds);
  return results_.empty() ? std::nullopt : Collect(seconds);
}

const json& Leader::MessageOf(int rank, double seconds) {
  static const json kNone = json::object();
  const json& message = members_[rank].Read(seconds);
  const bool has_come = json(message.value("run", "")) == message_["run"];
  if (has_come) ThrowFailure(message, absl::StrFormat("rank %d has failed: ", rank));
  if (members_[rank].silence() > options_.wait_seconds) {
    throw std::runtime_error(absl::StrFormat(
        "a part is missing: rank %d has not been heard of in %s for %g s. %s", rank,
        options_.distribute, options_.wait_seconds,
        has_come ? "Run the job again to resume it"
                 : "All ranks must see that folder; if they are slow to start, raise --wait"));
  }
  return has_come ? message : kNone;
}

void Leader::Meet(double seconds) {
  for (int rank = 0; rank < std::ssize(members_); ++rank) {
    if (!devices_[rank].is_null()) continue;
    const json& message = MessageOf(rank, seconds);
    if (message.empty()) continue;
    message_["members"][std::to_string(rank)] = message.at("member");
    devices_[rank] = message.at("devices");
  }
  if (std::ranges::none_of(devices_, &json::is_null)) Deal();
}

// Each device gets a part. Of the ranks that see it, the one with the fewest parts takes that. If
// there are GPUs, CPUs get none, since they would hold all up.
void Leader::Deal() {
  std::map<json, std::vector<int>> ranks_by_device;
  bool has_gpu = false;
  for (int rank = 0; rank < std::ssize(devices_); ++rank) {
    for (const json& device : devices_[rank]) {
      ranks_by_device[device].push_back(rank);
      has_gpu = has_gpu || device.at("is_gpu");
    }
  }
  std::vector<int> loads(devices_.size());
  for (const auto& [device, ranks] : ranks_by_device) {
    if (has_gpu && !device.at("is_gpu")) continue;
    const int rank = *std::ranges::min_element(ranks, {}, [&](int each) { return loads[each]; });
    ++loads[rank];
    message_["parts"].push_back({{"rank", rank}, {"device", device}});
    results_.emplace_back();
  }
  if (options_.json) return;
  absl::PrintF("%d tuples, divided among %d %s\n", options_.job.tuples(), results_.size(),
               results_.size() == 1 ? "device" : "devices");
  std::fflush(stdout);
}

std::optional<Result> Leader::Collect(double seconds) {
  std::map<int, json> messages;
  for (size_t part = 0; part < results_.size(); ++part) {
    if (results_[part]) continue;
    const int rank = message_["parts"][part]["rank"];
    if (!messages.contains(rank)) messages[rank] = MessageOf(rank, seconds);
    if (const json::json_pointer place("/results/" + std::to_string(part));
        messages[rank].contains(place))
      results_[part] = messages[rank][place].get<Result>();
  }
  std::optional<Result> sum;
  if (!std::ranges::all_of(results_, &std::optional<Result>::has_value)) return sum;
  for (const std::optional<Result>& result : results_) {
    if (sum && result) {
      sum->Append(*result);
    } else {
      sum = result;
    }
  }
  return sum;
}

void Leader::Finish() const {
  const int parts = static_cast<int>(results_.size());
  for (int part = 0; part < parts; ++part) {
    TriplesOptions of_part = options_;
    of_part.part = {part, parts};
    RemoveUnaskedCheckpoint(of_part);
  }
  file_.Remove();
}

void Leader::Fail(const std::string& cause) {
  message_["error"] = cause;
  file_.Write(message_, 0);
}

}  // namespace rankmux::tools
