#include "tools/status/prometheus.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace rankmux::tools {
namespace {

using json = nlohmann::ordered_json;

constexpr std::pair<const char*, const char*> kCounters[] = {
    {"calls", "Answered requests"},
    {"failures", "Requests that failed"},
    {"bytes", "Bytes in the arrays of requests"},
    {"launches", "Batches on the back end"},
    {"queue_seconds", "Time spent waiting for the back end"},
    {"transfer_seconds", "Time before the first kernel and after the last"},
    {"kernel_seconds", "Time in kernels"}};

std::string Quoted(const json& text) {
  return '"' +
         absl::StrReplaceAll(text.get<std::string>(),
                             {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}) +
         '"';
}

std::string LabelsOf(const json& rank) {
  return "session=\"" + rank["session"].dump() + "\",rank=" + Quoted(rank["label"]);
}

class Exposition {
 public:
  void Begin(const std::string& name, const char* help) {
    name_ = "rankmux_" + name;
    absl::StrAppendFormat(&text_, "# HELP %s %s.\n# TYPE %s %s\n", name_, help, name_,
                          name.ends_with("_total") ? "counter" : "gauge");
  }

  void Add(const std::string& labels, const json& value) {
    absl::StrAppendFormat(&text_, "%s%s %s\n", name_, labels.empty() ? "" : "{" + labels + "}",
                          value.dump());
  }

  void AddKinds(const std::string& labels, const json& usages, const char* key) {
    for (const auto& [kind, usage] : usages.items())
      Add(labels + "kind=" + Quoted(kind), usage[key]);
  }

  const std::string& text() const { return text_; }

 private:
  std::string name_, text_;
};

}  // namespace

std::string AsPrometheusText(const json& status) {
  Exposition out;
  out.Begin("info", "What the daemon computes with");
  out.Add("backend=" + Quoted(status["backend"]) + ",device=" + Quoted(status["device"]), 1);
  out.Begin("clients", "Open sessions");
  out.Add("", status["clients"]);
  out.Begin("device_bytes", "Device memory in use");
  out.Add("", status["device_bytes"]);
  out.Begin("evictions_total", "Resident data that has had to leave the device");
  out.Add("", status["evictions"]);
  out.Begin("restarts_total", "Restarts after a failure of the device");
  out.Add("", status["restarts"]);
  for (const std::string key : {"host_bytes", "device_bytes"}) {
    out.Begin("rank_" + key, "Memory that a session holds");
    for (const json& rank : status["ranks"]) out.Add(LabelsOf(rank), rank[key]);
  }
  for (const auto& [key, help] : kCounters) {
    out.Begin(std::string(key) + "_total", help);
    out.AddKinds("", status["usage"], key);
    out.Begin("rank_" + std::string(key) + "_total", help);
    for (const json& rank : status["ranks"]) out.AddKinds(LabelsOf(rank) + ",", rank["usage"], key);
  }
  return out.text();
}

}  // namespace rankmux::tools
