#ifndef RANKMUX_CLIENT_CORE_GRPC_CHANNEL_H_
#define RANKMUX_CLIENT_CORE_GRPC_CHANNEL_H_

#include <filesystem>
#include <memory>
#include <string>

#include "grpcpp/channel.h"

namespace rankmux::client {

struct GrpcDaemon {
  std::shared_ptr<grpc::Channel> channel;
  std::filesystem::path folder;  // Its name is the device's id.
  std::string address;           // In the form that gRPC's libraries take.
};

// Reaches the daemon that `directory` stands for, as in rankmux_connect. Throws if none runs.
GrpcDaemon DialGrpc(const char* directory, const char* devices = nullptr);

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CORE_GRPC_CHANNEL_H_
