#include "tools/run/summary.h"

#include <algorithm>
#include <map>
#include <set>
#include <system_error>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/replace_file.h"
#include "base/system_limits.h"
#include "nlohmann/json.hpp"
#include "node/job_directory.h"
#include "tools/common/output.h"

namespace rankmux::tools {
namespace {

using nlohmann::ordered_json;
using Reasons = std::map<std::string, uint64_t>;

std::string Describe(const std::vector<node::ListedDevice>& devices) {
  std::map<std::string, std::set<std::string>> ids_by_name;
  for (const auto& device : devices) ids_by_name[device.name].insert(device.id);
  const auto describe = [](std::string* out, const auto& model) {
    const auto& [name, ids] = model;
    *out += ids.size() > 1 ? absl::StrFormat("%d x %s", ids.size(), name) : name;
  };
  return ids_by_name.empty() ? "no device" : absl::StrJoin(ids_by_name, " and ", describe);
}

Reasons ReasonsOf(const node::KindCounters::OfKind& kind) {
  Reasons reasons;
  for (size_t i = 0; i < kind.declined.size(); ++i) {
    // A shim of a later release may know more reasons.
    if (kind.declined[i] > 0)
      reasons[i < node::kReasonNames.size() ? node::kReasonNames[i] : "other"] += kind.declined[i];
  }
  return reasons;
}

// Empty for a kind that has not occurred.
std::string DescribeKind(const char* name, const node::KindCounters::OfKind& kind, bool verified) {
  const Reasons reasons = ReasonsOf(kind);
  uint64_t declined = 0;
  for (const auto& [reason, count] : reasons) declined += count;
  if (kind.served == 0 && declined == 0) return "";
  std::string line = absl::StrFormat("  %s: %d served in %.2f s, %d declined", name,
                                     kind.served.load(), kind.seconds.load(), declined);
  if (declined > 0) {
    absl::StrAppendFormat(
        &line, " (%s%s)", reasons.size() > 1 ? "mostly: " : "",
        std::ranges::max_element(reasons, {}, &Reasons::value_type::second)->first);
  }
  if (verified && kind.served > 0)
    absl::StrAppendFormat(&line, "; largest difference %.1e", kind.largest_difference.load());
  if (kind.wrong > 0) absl::StrAppendFormat(&line, ", %d WRONG", kind.wrong.load());
  if (kind.network_bytes > 0)
    absl::StrAppendFormat(&line, "; %.3g GB from other nodes",
                          1e-9 * static_cast<double>(kind.network_bytes));
  return line;
}

}  // namespace

void Summary::Print() const {
  const std::string dbm = counts.dbm_flops == 0
                              ? ""
                              : absl::StrFormat("; took %.0f%% of DBM's %.3g Gflop",
                                                100 * counts.dbm_flops_served / counts.dbm_flops,
                                                1e-9 * counts.dbm_flops);
  std::vector<std::string> lines = {absl::StrFormat(
      "served %d calls on %s (summed over ranks: %.2f s in queue, %.2f s in transfer, %.2f s in "
      "kernels); %s left to the CPU%s",
      counts.served.load(), Describe(devices), counts.queue_seconds.load(),
      counts.transfer_seconds.load(), counts.kernel_seconds.load(),
      left_alone.empty() ? std::to_string(counts.left_to_cpu) : "all", dbm)};
  for (size_t i = 0; i < node::kKindNames.size(); ++i)
    lines.push_back(DescribeKind(node::kKindNames[i], kinds.kinds[i], verified));
  std::erase(lines, "");
  const auto has = [&](node::Reason reason) {
    return std::ranges::any_of(kinds.kinds, [&](const auto& kind) {
      return kind.declined[static_cast<size_t>(reason)] > 0;
    });
  };
  if (has(node::Reason::kNoLibrary))
    lines.emplace_back(
        "  to serve more, install the archive whose name ends in -cuda, or rankmux[cuda], or "
        "ROCm's hipfft, rocblas and rocsolver");
  if (has(node::Reason::kOtherRanks) && !has_all_ranks)
    lines.emplace_back(
        "  to serve calls that span nodes, start every rank with `rankmux run --cp2k --all-ranks`");
  if (!passed_over.empty()) lines.push_back("  " + passed_over);
  if (lines.size() > 1) lines.push_back("  on the node " + node::HostName());
  PrintErrors(lines);
}

bool Summary::HasWrongResults() const {
  return verified &&
         std::ranges::any_of(kinds.kinds, [](const auto& kind) { return kind.wrong > 0; });
}

bool Summary::Write(const std::string& path) const try {
  ordered_json json = {
      {"node", node::HostName()},
      {"device", Describe(devices)},
      {"served", counts.served.load()},
      {"left_alone", left_alone.empty() ? ordered_json() : ordered_json(left_alone)},
      {"passed_over", passed_over.empty() ? ordered_json() : ordered_json(passed_over)}};
  for (size_t i = 0; i < node::kKindNames.size(); ++i) {
    const auto& kind = kinds.kinds[i];
    json["kinds"][node::kKindNames[i]] = {{"served", kind.served.load()},
                                          {"declined", ReasonsOf(kind)},
                                          {"seconds", kind.seconds.load()},
                                          {"network_bytes", kind.network_bytes.load()},
                                          {"bus_bytes", kind.bus_bytes.load()}};
    if (verified)
      json["kinds"][node::kKindNames[i]]["largest_difference"] = kind.largest_difference.load();
  }
  ReplaceFile(path, {json.dump(2, ' ', false, ordered_json::error_handler_t::replace), "\n"});
  return true;
} catch (const std::system_error& error) {
  PrintError(CauseOf(error));
  return false;
}

}  // namespace rankmux::tools
