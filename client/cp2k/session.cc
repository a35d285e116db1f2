#include "client/cp2k/session.h"

#include <fcntl.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <vector>

#include "base/environment.h"
#include "base/file_descriptor.h"
#include "base/mutex.h"
#include "base/system_limits.h"
#include "client/core/connection.h"

namespace rankmux::cp2k {
namespace {

using Warning = RunCounters::Warning;

// A client keeps descriptors open: a few, and one for each segment. CP2K must not be left short.
void RequireSpareDescriptors() {
  constexpr size_t kSpare = 48;
  std::vector<FileDescriptor> taken;
  while (taken.size() < kSpare) {
    if (taken.emplace_back(open("/", O_PATH | O_CLOEXEC)).valid()) continue;
    throw Error(RANKMUX_UNAVAILABLE, "CP2K has no descriptors to spare: " + DescribeError(errno));
  }
}

struct Connection {
  const Client* client = nullptr;   // Never closed: CP2K holds pointers into its memory.
  std::optional<std::string> loss;  // Why its daemon has been given up.
};

// A rank's connections, by the id of their device. Its own also has the empty id. Thread-safe.
class Connections {
 public:
  static Connections& OfThisRank() {
    static auto* connections = new Connections();
    return *connections;
  }

  // Connects, unless the daemon has been given up. Throws if that fails.
  Connection Open(const std::string& device) {
    const MutexLock lock(mutex_);
    Connection& connection = Find(device);
    if (GetEnv(node::kNoDaemonVariable)) connection.loss = "the launcher has no daemon";
    if (connection.client != nullptr || connection.loss) return connection;
    RequireSpareDescriptors();
    rankmux_client* client = nullptr;
    Check(client::Open({.devices = device.c_str(), .is_guest = !device.empty()},
                       client::kSharedMemory, &client));
    connection.client = new Client(client);
    if (device.empty()) own_device_ = client->session.DeviceId();
    return connection;
  }

  void GiveUp(const std::string& device, const std::string& cause) {
    const MutexLock lock(mutex_);
    Find(device).loss = cause;
  }

 private:
  Connection& Find(const std::string& device) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return by_device_[device == own_device_ ? "" : device];
  }

  Mutex mutex_;
  std::string own_device_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, Connection> by_device_ ABSL_GUARDED_BY(mutex_);
};

void WarnOfNoDaemon(Kind kind, const std::string& cause) {
  if (GetEnv(node::kNoDaemonVariable)) return;  // The launcher has said so.
  WarnOnce(Warning::kNoDaemon, cause, "CP2K does the work itself from here on", kind);
}

// Warns the user, and returns the reason to count.
Reason Explain(Kind kind, const std::exception& failure, bool is_connected) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  const rankmux_status status = error != nullptr ? error->status() : RANKMUX_RESOURCE_EXHAUSTED;
  if (!is_connected || status == RANKMUX_UNAVAILABLE || status == RANKMUX_INTERNAL) {
    WarnOfNoDaemon(kind, CauseOf(failure));
    return WhyNoDaemon();
  }
  if (status == RANKMUX_UNIMPLEMENTED && kind != Kind::kGrid && kind != Kind::kDbm) {
    WarnOnce(kind == Kind::kDense ? Warning::kNoDenseLibrary : Warning::kNoLibrary, failure.what(),
             "until then CP2K does that work itself", kind);
    return Reason::kNoLibrary;
  }
  if (status == RANKMUX_DATA_LOST) {
    WarnOnce(Warning::kDataLost, failure.what(), "CP2K redoes that work itself", kind);
    return Reason::kDataLost;
  }
  WarnOnce(Warning::kRefused, CauseOf(failure), "CP2K does such calls itself", kind);
  return status == RANKMUX_RESOURCE_EXHAUSTED ? Reason::kNoMemory : Reason::kRefused;
}

}  // namespace

bool IsStrict(Kind kind) {
  return GetEnv(node::kStrictVariable) &&
         (kind == Kind::kGrid || kind == Kind::kDbm || GetEnv(node::ModeVariable(kind).c_str()));
}

void WarnOnce(Warning warning, const std::string& cause, const char* consequence, Kind kind) {
  const WritesMayFail no_signal;
  if (IsStrict(kind)) {
    std::fprintf(stderr, "rankmux: %s; stopping, as --strict is set\n", cause.c_str());
    std::exit(1);
  }
  if (!RunCounters::OfThisProcess().IsFirst(warning)) return;
  std::fprintf(stderr, "rankmux: %s; %s\n", cause.c_str(), consequence);
}

Reason WhyNoDaemon() {
  return node::KindCounters::OfThisProcess().has_no_gpu ? Reason::kNoGpu : Reason::kNoDaemon;
}

const Client& OwnClient() { return *Connections::OfThisRank().Open({}).client; }

Attempt TryDaemon(Kind kind, const std::function<void(const Client&)>& work,
                  const std::string& device) {
  const Client* client = nullptr;
  try {
    const Connection connection = Connections::OfThisRank().Open(device);
    if (connection.loss) {
      WarnOfNoDaemon(kind, *connection.loss);
      return {WhyNoDaemon()};
    }
    client = connection.client;
    const auto start = std::chrono::steady_clock::now();
    work(*client);
    return {.seconds =
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
  } catch (const std::exception& failure) {
    const Reason reason = Explain(kind, failure, client != nullptr);
    if (reason == WhyNoDaemon()) Connections::OfThisRank().GiveUp(device, CauseOf(failure));
    return {reason};
  }
}

}  // namespace rankmux::cp2k
