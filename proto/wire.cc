#include "proto/wire.h"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>

namespace rankmux::wire {
namespace {

struct alignas(cmsghdr) Control {
  char bytes[CMSG_SPACE(sizeof(int))];
};

}  // namespace

bool SendPacket(const FileDescriptor& socket, std::string_view bytes, int attached, int flags) {
  iovec data = {const_cast<char*>(bytes.data()), bytes.size()};
  msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
  Control control = {};
  if (attached >= 0) {
    message.msg_control = &control;
    message.msg_controllen = sizeof control;
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof attached);
    std::memcpy(CMSG_DATA(header), &attached, sizeof attached);
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket.get(), &message, flags | MSG_NOSIGNAL)) >= 0;
}

std::optional<Packet> ReceivePacket(const FileDescriptor& socket, std::span<char> buffer,
                                    int flags) {
  iovec data = {buffer.data(), buffer.size()};
  Control control = {};
  // Without its padding the control buffer holds one descriptor; the kernel closes any others.
  msghdr message = {.msg_iov = &data,
                    .msg_iovlen = 1,
                    .msg_control = &control,
                    .msg_controllen = CMSG_LEN(sizeof(int))};
  const ssize_t size =
      TEMP_FAILURE_RETRY(recvmsg(socket.get(), &message, flags | MSG_CMSG_CLOEXEC));
  if (size < 0) return std::nullopt;

  Packet packet = {.bytes = {buffer.data(), static_cast<size_t>(size)}};
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header != nullptr && header->cmsg_type == SCM_RIGHTS) {
    int attached = -1;
    std::memcpy(&attached, CMSG_DATA(header), sizeof attached);
    packet.attached = FileDescriptor(attached);
  }
  packet.lost_attached = !packet.attached.valid() && (message.msg_flags & MSG_CTRUNC) != 0;
  if (size > 0 && (message.msg_flags & MSG_TRUNC) == 0) return packet;
  errno = size == 0 ? ECONNRESET : EMSGSIZE;
  return std::nullopt;
}

}  // namespace rankmux::wire
