#ifndef RANKMUX_SERVER_SHM_FRONT_END_H_
#define RANKMUX_SERVER_SHM_FRONT_END_H_

#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>

#include "proto/file_descriptor.h"
#include "server/acceptor.h"
#include "server/service.h"

namespace rankmux::server {

// Serves the SOCK_SEQPACKET socket, with a thread for each session.
class ShmFrontEnd {
 public:
  ShmFrontEnd(Service& service, FileDescriptor listening);

  // Takes no more requests, and answers those that have been sent.
  ~ShmFrontEnd();

  // Ends all connections at once, without waiting for their requests.
  void HangUp();

 private:
  void Start(FileDescriptor connection);
  void Serve(const FileDescriptor& connection);

  Service& service_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::set<int> connections_;
  std::optional<Acceptor> acceptor_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SHM_FRONT_END_H_
