#ifndef RANKMUX_TOOLS_COMMON_CHILD_DAEMON_H_
#define RANKMUX_TOOLS_COMMON_CHILD_DAEMON_H_

#include <sys/types.h>

#include <string>

#include "base/file_descriptor.h"
#include "nlohmann/json.hpp"
#include "tools/common/process.h"
#include "tools/common/report_file.h"

namespace rankmux::tools {

// Undoes the binding of a rank. The kernel still keeps this process to the job's cpuset.
void AllowAllCpus();

// The sorted entries of this process's environment that a daemon gets.
Words DaemonEnvironment();

// A rankmuxd that this launcher has started, and that ends by itself once it is unused.
class ChildDaemon {
 public:
  // Starts one that lists the devices, and then waits for ServeFirstDevice or Dismiss.
  explicit ChildDaemon(const std::string& backend);

  // Starts one that serves this device, after so many restarts.
  ChildDaemon(const std::string& backend, const std::string& device_id, int restarts);

  static constexpr int kSurveySeconds = 60;  // How long ReadSurvey waits.
  // What `rankmuxd --list-devices` prints. If that fails, the result has only `error`, and
  // `has_no_device` for whether a back end that was asked for has none.
  nlohmann::json ReadSurvey();

  void ServeFirstDevice();
  void Dismiss() { socket_ = FileDescriptor(); }

  bool IsRunning();

  // After its end: its status as waitpid gives it, and if that is not zero, what has ended it.
  int status() const { return status_; }
  std::string CauseOfEnd() const;

  // Whether a signal has ended it, and a restart may help. A crash during its start would only
  // recur.
  bool WasKilled() const;

  // Sends SIGCONT, since a stopped daemon could never notice that it is unused.
  void Continue() const;

  // Whether it has reported an orderly stop. Its process may not have ended yet.
  bool HasStopped() const { return report_.Read().has_stopped; }

  // Tells the user of the failures of the device that it has survived.
  void PrintRestarts() const;

 private:
  // `output` is its standard output, or negative for the log.
  void Start(const std::string& backend, const Words& flags, int output = -1);

  CapturedOutput log_;
  ReportFile report_;
  FileDescriptor socket_;  // The other end of its standard output, if it lists the devices.
  pid_t pid_ = 0;
  int status_ = 0;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_CHILD_DAEMON_H_
