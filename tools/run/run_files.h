#ifndef RANKMUX_TOOLS_RUN_RUN_FILES_H_
#define RANKMUX_TOOLS_RUN_RUN_FILES_H_

#include <functional>
#include <string>

#include "node/kind_counters.h"
#include "node/lock_file.h"
#include "node/run_counters.h"

namespace rankmux::tools {

// A launcher's membership of the files that it shares with the launchers and ranks of its run.
class RunFiles {
 public:
  // Throws if the job's directory cannot be used.
  RunFiles();
  ~RunFiles() {
    Leave([] {});
  }
  RunFiles(const RunFiles&) = delete;
  RunFiles& operator=(const RunFiles&) = delete;

  const node::LockFile& file() const { return file_; }
  node::RunCounters& counts() const { return *counts_; }
  node::KindCounters& kinds() const { return *kinds_; }

  // The run's last launcher on the node calls `if_last`, and removes the files.
  void Leave(const std::function<void()>& if_last);

  // After Leave.
  bool HasOtherLaunchers() const { return node::HasMembers(file_.path()); }

 private:
  node::LockFile file_;
  const std::string kinds_path_ = file_.path() + node::KindCounters::kSuffix;
  node::RunCounters* counts_;
  node::KindCounters* kinds_;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_RUN_RUN_FILES_H_
