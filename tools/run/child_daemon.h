#ifndef RANKMUX_TOOLS_RUN_CHILD_DAEMON_H_
#define RANKMUX_TOOLS_RUN_CHILD_DAEMON_H_

#include <sys/types.h>

#include <string>

#include "base/file_descriptor.h"
#include "nlohmann/json.hpp"
#include "tools/common/process.h"
#include "tools/common/report_file.h"

namespace rankmux::tools {

// A rankmuxd that this launcher has started, and that ends by itself once it is unused.
class ChildDaemon {
 public:
  // Starts one that lists the devices, and then waits for ServeFirstDevice or Dismiss.
  explicit ChildDaemon(const std::string& backend);

  // Starts one that serves this device.
  ChildDaemon(const std::string& backend, const std::string& device_id);

  // What `rankmuxd --list-devices` prints. Throws if a back end that was asked for has no device.
  nlohmann::json ReadSurvey();
  void ServeFirstDevice();
  void Dismiss() { socket_ = FileDescriptor(); }

  // From now on IsRunning starts it again, a few times, if it is killed. When its device fails, it
  // restarts itself.
  void KeepAlive(const std::string& device_id, const std::string& directory);

  // If the daemon has just ended badly, this tells the user why, and may restart it.
  bool IsRunning();

  // Whether it has reported an orderly stop. Its process may not have ended yet.
  bool HasStopped() const { return report_.Read().has_stopped; }

  // Tells the user of the failures of the device that it has survived.
  void PrintRestarts() const;

 private:
  // `output` is its standard output, or negative for the log.
  void Start(const Words& flags, int output = -1);

  std::string backend_, device_id_;
  CapturedOutput log_;
  ReportFile report_;
  FileDescriptor restart_lock_;
  int restarts_ = 0;
  bool has_failed_ = false;
  FileDescriptor socket_;  // The other end of its standard output, if it lists the devices.
  pid_t pid_ = 0;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_RUN_CHILD_DAEMON_H_
