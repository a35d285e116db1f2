// The files in a device's directory, and its Unix sockets.

#ifndef RANKMUX_NODE_SOCKETS_H_
#define RANKMUX_NODE_SOCKETS_H_

#include <sys/socket.h>

#include <string>
#include <string_view>

#include "base/file_descriptor.h"

namespace rankmux::node {

inline constexpr std::string_view kLocks = "locks";
inline constexpr std::string_view kShmSocket = "shm.sock";
inline constexpr std::string_view kGrpcSocket = "grpc.sock";

// Both take a socket in a directory, however long its path is. Listen replaces any that was there.
// On failure the result is not valid, and errno says why.
FileDescriptor Connect(const std::string& directory, std::string_view name, int type);
FileDescriptor Listen(const std::string& directory, std::string_view name, int type);

// A path of that socket for other programs, which take only 107 bytes. If its own is longer, this
// one leads through a descriptor of the daemon, and holds until that restarts.
std::string ShortPathOf(const std::string& directory, std::string_view name, pid_t daemon);

// The other end of a connected socket. The user is -1 if the kernel cannot tell.
ucred PeerOf(const FileDescriptor& socket);
inline bool PeerIsThisUser(const FileDescriptor& socket) { return PeerOf(socket).uid == geteuid(); }

}  // namespace rankmux::node

#endif  // RANKMUX_NODE_SOCKETS_H_
