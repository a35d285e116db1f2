#ifndef RANKMUX_TOOLS_COMMON_DAEMON_H_
#define RANKMUX_TOOLS_COMMON_DAEMON_H_

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "node/lock_file.h"
#include "rankmux/client.h"

namespace rankmux::tools {

struct DaemonOptions {
  std::string backend = "auto";
  bool no_batching = false;
  std::string device;  // For a private daemon of a named back end. Empty for its first.
};

// The running daemon if it suits the options, or else a private one that ends with this object.
// It starts no thread, so the process can fork afterwards.
class Daemon {
 public:
  explicit Daemon(const DaemonOptions& options, bool must_be_private = false);
  ~Daemon();
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;

  // `transport` is "shm" or "grpc".
  Client Connect(const std::string& transport = "shm") const;

  // The heading of a report on so many ranks.
  std::string Describe(int ranks, const std::string& transport) const;

  const std::string& directory() const { return directory_; }
  const std::string& backend() const { return backend_; }
  const std::string& device() const { return device_; }

 private:
  // Whether a daemon answers. If so, notes what it is.
  bool Answers();
  void Start(const DaemonOptions& options);

  std::string directory_;  // Empty for the usual one.
  std::string backend_;
  std::string device_;
  std::optional<node::LockFile> membership_;  // Keeps the job's directory for a private daemon.
  pid_t child_ = 0;
};

// Whether an error means that the daemon has gone or has been stopped, or that its successor lacks
// the data.
bool IsLossOfDaemon(const Error& error);

// Returns work(daemon). If the daemon is lost, the work is done again with another one.
int WithDaemon(const DaemonOptions& options, const std::function<int(const Daemon&)>& work);

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_COMMON_DAEMON_H_
