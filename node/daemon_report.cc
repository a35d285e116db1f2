#include "node/daemon_report.h"

#include <unistd.h>

#include <sstream>
#include <tuple>

#include "nlohmann/json.hpp"

namespace rankmux::node {

using nlohmann::json;

void DaemonReporter::Append(const char* event, std::string_view cause) const {
  if (fd_ < 0) return;
  const std::string line = json{{"event", event}, {"cause", cause}}.dump(
                               -1, ' ', false, json::error_handler_t::replace) +
                           "\n";
  std::ignore = write(fd_, line.data(), line.size());
}

DaemonReport DaemonReport::Parse(const std::string& lines) {
  DaemonReport report;
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);) {
    const json entry = json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!entry.is_object()) continue;  // It is still being written.
    const std::string event = entry.value("event", ""), cause = entry.value("cause", "");
    if (event == "device_lost") report.device_losses.push_back(cause);
    if (event == "device_lost" || event == "failed") report.last_error = cause;
    if (event == "started") report.has_started = true;
    if (event == "stopped") report.has_stopped = true;
  }
  return report;
}

}  // namespace rankmux::node
