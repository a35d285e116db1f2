// How a daemon tells the process that started it what has happened. The daemon appends a line of
// JSON for each event to the file that it is given with --report-fd. Its log is only for people.

#ifndef RANKMUX_NODE_DAEMON_REPORT_H_
#define RANKMUX_NODE_DAEMON_REPORT_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rankmux::node {

inline constexpr char kReportFlag[] = "--report-fd";

// For the daemon. It does nothing if `fd` is negative. Thread-safe.
class DaemonReporter {
 public:
  explicit DaemonReporter(int fd) : fd_(fd) {}

  void Started() const { Append("started", ""); }
  void DeviceLost(std::string_view cause) const { Append("device_lost", cause); }
  void Failed(std::string_view cause) const { Append("failed", cause); }
  void Stopped() const { Append("stopped", ""); }

 private:
  void Append(const char* event, std::string_view cause) const;

  const int fd_;
};

// What a daemon has reported so far, through all its restarts.
struct DaemonReport {
  static DaemonReport Parse(const std::string& lines);

  std::vector<std::string> device_losses;  // The cause of each.
  std::optional<std::string> last_error;   // The cause of the last loss or failure.
  bool has_started = false;                // It has opened its device, and takes requests.
  bool has_stopped = false;  // In order, and after it has removed its sockets and its folder.
};

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_DAEMON_REPORT_H_
