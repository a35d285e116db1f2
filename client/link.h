#ifndef RANKMUX_CLIENT_LINK_H_
#define RANKMUX_CLIENT_LINK_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "client/carrier.h"
#include "client/channel.h"
#include "client/endpoint.h"
#include "client/fork.h"
#include "proto/wire.h"

namespace rankmux::client {

using SharedChannel = std::shared_ptr<Channel>;

// A session that outlasts its daemon. When that is restarted, the first thread to notice connects
// again and makes the session's objects anew, under the handles that they had. So a request can
// simply be sent once more. Thread-safe.
class Link {
 public:
  // How to give a new daemon an object.
  struct Recipe {
    std::function<uint64_t(Channel&)> make;  // Returns the handle. Null if the data would be lost.
    bool is_segment = false;                 // The others are made from these.
  };

  // Connects.
  Link(const Address& address, const Transport& transport);

  bool shares_memory() const { return transport_.shares_memory; }
  const std::string& backend() const { return backend_; }
  const std::string& device() const { return device_; }
  int daemon_pid() const { return daemon_pid_; }
  const Owner& owner() const { return owner_; }

  // Returns attempt(channel), which is repeated on a new channel if it throws Gone.
  template <class Attempt>
  auto Persist(Attempt attempt) {
    for (int retries = 0;; ++retries) {
      const SharedChannel channel = Current();
      try {
        return attempt(channel);
      } catch (const Gone&) {
        if (!Replace(channel) || retries == wire::kRestarts) throw;
      }
    }
  }

  // Every new handle must be told, with the channel that it came by.
  void Remember(uint64_t handle, Recipe recipe, const SharedChannel& origin);

  // Before a request that changes an object, so that its recipe no longer holds.
  void DropRecipe(uint64_t handle);

  // Gives up a handle of any kind.
  void Release(uint64_t handle);

 private:
  SharedChannel Current();

  // False if no daemon has taken over.
  bool Replace(const SharedChannel& broken);

  // These need the mutex.
  SharedChannel Connect();
  void Greet(Channel& channel);

  const Owner owner_;
  const Transport& transport_;
  std::string backend_, device_;
  std::atomic<int> daemon_pid_ = 0;

  std::mutex mutex_;
  Endpoint endpoint_;
  bool patient_ = true;  // False while the last wait for a daemon has been in vain.
  std::unordered_map<uint64_t, Recipe> recipes_;
  SharedChannel channel_ = Connect();
};

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_LINK_H_
