#include "tools/status/prometheus.h"

#include <functional>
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
  explicit Exposition(const json& daemons) : daemons_(daemons) {}

  // Calls add(daemon) for each. All but the first get a label, so that a node with one has none.
  void Metric(const std::string& name, const char* help,
              const std::function<void(const json&)>& add) {
    name_ = "rankmux_" + name;
    absl::StrAppendFormat(&text_, "# HELP %s %s.\n# TYPE %s %s\n", name_, help, name_,
                          name.ends_with("_total") ? "counter" : "gauge");
    for (const json& daemon : daemons_) {
      daemon_label_ = &daemon != &daemons_[0] ? "daemon=" + Quoted(daemon["device_id"]) : "";
      add(daemon);
    }
  }

  void Metric(const std::string& name, const char* help, const char* key) {
    Metric(name, help, [&](const json& daemon) { Add("", daemon[key]); });
  }

  void Add(std::string labels, const json& value) {
    labels += (labels.empty() || daemon_label_.empty() ? "" : ",") + daemon_label_;
    absl::StrAppendFormat(&text_, "%s%s %s\n", name_, labels.empty() ? "" : "{" + labels + "}",
                          value.dump());
  }

  void AddKinds(const std::string& labels, const json& usages, const char* key) {
    for (const auto& [kind, usage] : usages.items())
      Add(labels + "kind=" + Quoted(kind), usage[key]);
  }

  const std::string& text() const { return text_; }

 private:
  const json& daemons_;
  std::string name_, daemon_label_, text_;
};

}  // namespace

std::string AsPrometheusText(const json& status) {
  Exposition out(status["daemons"]);
  out.Metric("info", "What the daemon computes with", [&](const json& daemon) {
    out.Add("backend=" + Quoted(daemon["backend"]) + ",device=" + Quoted(daemon["device"]), 1);
  });
  out.Metric("clients", "Open sessions", "clients");
  out.Metric("device_bytes", "Device memory in use", "device_bytes");
  out.Metric("evictions_total", "Resident data that has had to leave the device", "evictions");
  out.Metric("restarts_total", "Restarts after a failure of the device", "restarts");
  for (const std::string key : {"host_bytes", "device_bytes"}) {
    out.Metric("rank_" + key, "Memory that a session holds", [&](const json& daemon) {
      for (const json& rank : daemon["ranks"]) out.Add(LabelsOf(rank), rank[key]);
    });
  }
  for (const auto& [key, help] : kCounters) {
    out.Metric(std::string(key) + "_total", help,
               [&](const json& daemon) { out.AddKinds("", daemon["usage"], key); });
    out.Metric("rank_" + std::string(key) + "_total", help, [&](const json& daemon) {
      for (const json& rank : daemon["ranks"])
        out.AddKinds(LabelsOf(rank) + ",", rank["usage"], key);
    });
  }
  return out.text();
}

}  // namespace rankmux::tools
