#ifndef RANKMUX_SERVER_FRONT_ENDS_GRPC_FRONT_END_H_
#define RANKMUX_SERVER_FRONT_ENDS_GRPC_FRONT_END_H_

#include <memory>

#include "base/file_descriptor.h"
#include "server/front_ends/listener.h"
#include "server/session/service.h"

namespace rankmux::server {

// Serves gRPC, with the standard health and reflection services, until it is destroyed.
class GrpcFrontEnd {
 public:
  GrpcFrontEnd(Service& service, Listener listener);

  // Cancels the open streams, and waits for their work.
  ~GrpcFrontEnd();

  // From now on the health service says NOT_SERVING.
  void ReportUnhealthy() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_FRONT_ENDS_GRPC_FRONT_END_H_
