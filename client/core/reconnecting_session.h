#ifndef RANKMUX_CLIENT_CORE_RECONNECTING_SESSION_H_
#define RANKMUX_CLIENT_CORE_RECONNECTING_SESSION_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/mutex.h"
#include "client/core/carrier.h"
#include "client/core/channel.h"
#include "client/core/endpoint.h"
#include "client/core/fork.h"
#include "proto/wire.h"

namespace rankmux::client {

using SharedChannel = std::shared_ptr<Channel>;

// A session that outlasts its daemon. When that is restarted, the first thread to notice connects
// again and makes the session's objects anew, under the handles that they had. So a request can
// simply be sent once more. Thread-safe.
class ReconnectingSession {
 public:
  // How to make one object again in a new daemon.
  struct Restorer {
    std::function<uint64_t(Channel&)> make;  // Returns the handle. Null if it cannot be remade.
    bool is_segment = false;  // Segments are restored first, since the others are made from them.
  };

  // Connects, or throws. `mappings` must outlive this object.
  ReconnectingSession(const Address& address, const Transport& transport, SharedMappings& mappings);

  bool shares_memory() const { return transport_.shares_memory; }
  int daemon_pid() const { return daemon_pid_; }
  const OwningProcess& owner() const { return owner_; }

  // These four are what the first daemon said of itself.
  const std::string& backend() const { return backend_; }
  const std::string& device() const { return device_; }
  int fp32_per_fp64() const { return fp32_per_fp64_; }
  bool HasKind(std::string_view kind) const { return std::ranges::count(kinds_, kind) > 0; }

  // The id of the daemon's device, as rankmux_connect_devices takes it.
  std::string DeviceId();

  // Returns attempt(channel), which is repeated on a new channel if it throws DaemonGone.
  template <class Attempt>
  auto WithRetries(Attempt attempt) {
    for (int retries = 0;; ++retries) {
      const SharedChannel channel = Current();
      try {
        return attempt(channel);
      } catch (const DaemonGone&) {
        if (!Reconnect(channel) || retries == wire::kRestarts) throw;
      }
    }
  }

  // Must be called for every new handle, with the channel that it came by. If the daemon has been
  // replaced since then, the object is restored at once.
  void AddObject(uint64_t handle, Restorer restorer, const SharedChannel& origin);

  // Must be called before a request that changes an object, since its restorer would bring back the
  // old contents. From then on a restart loses the object.
  void DropRestorer(uint64_t handle);

  // Gives up a handle of any kind.
  void Release(uint64_t handle);

 private:
  SharedChannel Current();

  // Replaces the broken channel, unless another thread has. False if no daemon has taken over.
  bool Reconnect(const SharedChannel& broken);

  SharedChannel Connect() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Greet(Channel& channel);

  const OwningProcess owner_;
  const Transport& transport_;
  SharedMappings& mappings_;
  std::string backend_, device_;
  int fp32_per_fp64_ = 0;
  std::vector<std::string> kinds_;
  std::atomic<int> daemon_pid_ = 0;

  Mutex mutex_;
  Endpoint endpoint_ ABSL_GUARDED_BY(mutex_);
  // False after a wait for a daemon that never came, so that later calls fail at once.
  bool waits_for_restart_ ABSL_GUARDED_BY(mutex_) = true;
  std::unordered_map<uint64_t, Restorer> restorers_ ABSL_GUARDED_BY(mutex_);  // By handle.
  SharedChannel channel_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CORE_RECONNECTING_SESSION_H_
