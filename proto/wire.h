// What client and daemon agree on besides the messages: how a packet travels, and the limits of a
// session. Uses nothing but the C++ and C libraries.

#ifndef RANKMUX_PROTO_WIRE_H_
#define RANKMUX_PROTO_WIRE_H_

#include <sys/socket.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/file_descriptor.h"

namespace rankmux::wire {

// Goes up with every new field that an older daemon would silently ignore, and must not. A new kind
// of request is no such field. A daemon serves clients of its own version and of all earlier ones.
inline constexpr uint32_t kProtocolVersion = 1;

// The requests of a session that may be unanswered at a time. Their replies fit the socket's
// buffer, so the daemon never waits for a client to read.
inline constexpr int kMaxInFlight = 64;

// How often a daemon is restarted by default, and how long a client waits for that.
inline constexpr int kRestarts = 3;
inline constexpr int kRestartSeconds = 60;

// A client gives up a daemon whose heartbeat it has missed for so long.
inline constexpr int kStoppedSeconds = 10;

inline constexpr size_t kMaxPacketBytes = size_t{128} << 10;

// Of the data in one WriteSegment or ReadSegment: over the socket, and over gRPC.
inline constexpr size_t kMaxPacketChunkBytes = size_t{32} << 10;
inline constexpr size_t kMaxChunkBytes = size_t{1} << 20;

// The records that CreateTaskList points to.
inline constexpr size_t kTaskBytes = 72;
inline constexpr size_t kSetBytes = 20;

// The records that Multiply points to.
inline constexpr size_t kMultiplyTaskBytes = 40;

// What --backend takes.
inline constexpr std::array<const char*, 6> kBackends = {"auto", "cpu",    "cuda",
                                                         "hip",  "opencl", "reference"};

// Sends one packet, with `attached` unless it is negative. On failure errno says why.
bool SendPacket(const FileDescriptor& socket, std::string_view bytes, int attached, int flags);

struct Packet {
  std::string_view bytes;
  FileDescriptor attached;
  bool lost_attached = false;  // The receiver had no descriptor left for it.
};

// Receives one packet into `buffer`. On failure errno says why: ECONNRESET for a hang-up,
// EMSGSIZE for a packet that is longer than the buffer.
std::optional<Packet> ReceivePacket(const FileDescriptor& socket, std::span<char> buffer,
                                    int flags);

}  // namespace rankmux::wire

#endif  // RANKMUX_PROTO_WIRE_H_
