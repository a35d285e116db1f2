#ifndef RANKMUX_CLIENT_GRPC_CHANNEL_H_
#define RANKMUX_CLIENT_GRPC_CHANNEL_H_

#include <memory>

#include "grpcpp/channel.h"

namespace rankmux::client {

// A channel to the daemon that `directory` stands for, as in rankmux_connect. Throws if none runs.
std::shared_ptr<grpc::Channel> ConnectGrpcChannel(const char* directory);

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_GRPC_CHANNEL_H_
