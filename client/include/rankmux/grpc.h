// The gRPC client: the same interface as in client.h, with bulk data sent inline in chunks.
//
// Link librankmux_grpc.so in place of librankmux.so. It brings gRPC's threads and libraries into
// the process, so it suits mock clients and tools, not the ranks of a simulation.

#ifndef RANKMUX_GRPC_H_
#define RANKMUX_GRPC_H_

#include <string>

#include "rankmux/client.h"

// As rankmux_connect.
extern "C" rankmux_status rankmux_connect_grpc(const char* directory, rankmux_client** client);

namespace rankmux {

inline Client ConnectGrpc(const std::string& directory = {}) {
  rankmux_client* client = nullptr;
  Check(rankmux_connect_grpc(directory.c_str(), &client));
  return Client(client);
}

}  // namespace rankmux

#endif  // RANKMUX_GRPC_H_
