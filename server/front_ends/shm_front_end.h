#ifndef RANKMUX_SERVER_FRONT_ENDS_SHM_FRONT_END_H_
#define RANKMUX_SERVER_FRONT_ENDS_SHM_FRONT_END_H_

#include <optional>
#include <set>

#include "base/file_descriptor.h"
#include "base/mutex.h"
#include "server/front_ends/acceptor.h"
#include "server/session/service.h"

namespace rankmux::server {

// Serves the SOCK_SEQPACKET socket, with a thread for each session.
class ShmFrontEnd {
 public:
  ShmFrontEnd(Service& service, Listener listener);

  // Takes no more requests, and answers those that have been sent.
  ~ShmFrontEnd();

  // Ends all connections at once, without waiting for their requests.
  void HangUp();

 private:
  // As Acceptor::Callbacks::serve.
  void Start(FileDescriptor& connection);
  void Serve(const FileDescriptor& connection);

  Service& service_;
  Mutex mutex_;
  ConditionVariable ended_;
  std::set<int> connections_ ABSL_GUARDED_BY(mutex_);  // Their threads own these descriptors.
  std::optional<Acceptor> acceptor_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_FRONT_ENDS_SHM_FRONT_END_H_
