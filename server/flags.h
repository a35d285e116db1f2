#ifndef RANKMUX_SERVER_FLAGS_H_
#define RANKMUX_SERVER_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "proto/wire.h"
#include "server/session/service.h"

namespace rankmux::server {

// The command line of rankmuxd. --help explains each member.
struct Flags {
  std::string backend = "auto";
  std::string device;
  bool list_devices = false;
  bool list_libraries = false;
  bool self_test = false;
  bool until_unused = false;
  bool no_batching = false;
  uint64_t device_memory = 0;
  uint64_t pinned_memory = Service::kDefaultPinnedBytes;
  std::string trace;
  std::optional<double> hang_seconds;
  int restarts = wire::kRestarts, restarted = 0;
  int report_fd = -1;  // See node/daemon_report.h.
  std::string log_level = "info";
  std::vector<std::string> command;  // As it was typed.
};

// Fills in `flags`. After --help, --version or bad usage, it has printed what it had to say, and
// returns the exit status.
std::optional<int> ParseFlags(int argc, char** argv, Flags& flags);

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_FLAGS_H_
