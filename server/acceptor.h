#ifndef RANKMUX_SERVER_ACCEPTOR_H_
#define RANKMUX_SERVER_ACCEPTOR_H_

#include <functional>
#include <thread>

#include "proto/file_descriptor.h"

namespace rankmux::server {

// Accepts connections on a thread of its own, and passes on those of this user.
class Acceptor {
 public:
  Acceptor(FileDescriptor listening, std::function<void(FileDescriptor)> on_connection);
  ~Acceptor();

 private:
  const FileDescriptor listening_;
  std::jthread thread_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_ACCEPTOR_H_
