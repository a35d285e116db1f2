#ifndef RANKMUX_CLIENT_CORE_SHARED_MAPPINGS_H_
#define RANKMUX_CLIENT_CORE_SHARED_MAPPINGS_H_

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "base/file_descriptor.h"
#include "base/mutex.h"

namespace rankmux::client {

// The memory of a client that its daemon can write to. A daemon that was stopped may resume at any
// time, and finish calls that the rank has long since done itself. So before a client gives up on a
// daemon that is still alive, it cuts this memory off. Thread-safe.
class SharedMappings {
 public:
  // `memory` maps the whole of `memfd`.
  void Add(std::span<std::byte> memory, std::shared_ptr<const FileDescriptor> memfd);
  void Remove(std::byte* data);

  // Replaces each mapping by a private copy at the same address. Other threads may go on using them
  // meanwhile. From then on the client is of no more use, for which `cause` is the message.
  void CutOff(const std::string& cause);

  // Throws DaemonGone once CutOff has been called.
  void CheckShared() const;
  bool is_cut_off() const;

 private:
  struct Mapping {
    size_t bytes;
    std::shared_ptr<const FileDescriptor> memfd;
  };

  mutable Mutex mutex_;
  std::map<std::byte*, Mapping> mappings_ ABSL_GUARDED_BY(mutex_);
  std::string cause_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CORE_SHARED_MAPPINGS_H_
