#ifndef RANKMUX_SERVER_FRONT_ENDS_ACCEPTOR_H_
#define RANKMUX_SERVER_FRONT_ENDS_ACCEPTOR_H_

#include <functional>
#include <string>
#include <thread>

#include "base/file_descriptor.h"
#include "server/front_ends/listener.h"

namespace rankmux::server {

// Accepts connections on a thread of its own, and passes on those of this user. Nobody is left
// waiting if the system refuses the daemon a descriptor or a thread.
class Acceptor {
 public:
  struct Callbacks {
    // Takes the connection over, or throws std::system_error and leaves it.
    std::function<void(FileDescriptor&)> serve;

    // Tells a client why it is not served. The connection is closed afterwards.
    std::function<void(const FileDescriptor&, const std::string& cause)> refuse = [](auto&, auto&) {
    };
  };

  Acceptor(Listener listener, Callbacks callbacks);
  ~Acceptor();

 private:
  void Accept();
  void Refuse(const FileDescriptor& connection, const std::string& cause);

  Listener listener_;
  const Callbacks callbacks_;
  const FileDescriptor stop_;  // An eventfd that ends the thread.
  FileDescriptor spare_;       // Closing it makes room to accept a client, and refuse it.
  std::string logged_cause_;
  std::jthread thread_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_FRONT_ENDS_ACCEPTOR_H_
