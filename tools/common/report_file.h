#ifndef RANKMUX_TOOLS_COMMON_REPORT_FILE_H_
#define RANKMUX_TOOLS_COMMON_REPORT_FILE_H_

#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "node/daemon_report.h"
#include "tools/common/process.h"

namespace rankmux::tools {

// Takes the report of a rankmuxd that this process starts.
class ReportFile {
 public:
  // The flag that makes the daemon report here.
  std::string flag() const { return node::kReportFlag + ("=" + std::to_string(file_.fd())); }

  // For the `prepare` of Spawn.
  void KeepOpen() const { file_.Replace(file_.fd()); }

  node::DaemonReport Read() const { return node::DaemonReport::Parse(file_.Read()); }

  // Why the daemon has failed. If it has reported nothing, as when a library does not load, that is
  // the last line of `output`.
  std::string CauseOfFailure(std::string_view output) const {
    if (auto error = Read().last_error) return *std::move(error);
    output = absl::StripAsciiWhitespace(output);
    return output.empty() ? "rankmuxd was killed"
                          : std::string(output.substr(output.rfind('\n') + 1));
  }

 private:
  CapturedOutput file_;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_REPORT_FILE_H_
