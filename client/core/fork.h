// A forked child gets copies of its parent's clients, and must not disturb their sessions.

#ifndef RANKMUX_CLIENT_CORE_FORK_H_
#define RANKMUX_CLIENT_CORE_FORK_H_

#include <sys/types.h>
#include <unistd.h>

#include "base/file_descriptor.h"
#include "rankmux/error.h"

namespace rankmux::client {

// Remembers the process that made an object.
class OwningProcess {
 public:
  // Throws in a forked child. Call it before taking a lock, which a thread of the parent may have
  // held at the fork.
  void Check() const {
    if (getpid() == pid_) return;
    throw Error(RANKMUX_FAILED_PRECONDITION, "the client belongs to the parent of this process");
  }

 private:
  const pid_t pid_ = getpid();
};

// A descriptor that is closed in forked children, which would otherwise keep a dead rank's session
// open.
class PrivateDescriptor {
 public:
  explicit PrivateDescriptor(FileDescriptor descriptor);
  ~PrivateDescriptor();
  PrivateDescriptor(const PrivateDescriptor&) = delete;
  PrivateDescriptor& operator=(const PrivateDescriptor&) = delete;

  const FileDescriptor& operator*() const { return descriptor_; }

 private:
  FileDescriptor descriptor_;
};

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CORE_FORK_H_
