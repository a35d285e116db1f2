#include "tools/run/device_lease.h"

#include <unistd.h>

#include <cerrno>

#include "node/sockets.h"

namespace rankmux::tools {
namespace {

bool Listens(const std::string& directory) {
  return node::Connect(directory, node::kShmSocket, SOCK_SEQPACKET | SOCK_NONBLOCK).valid() ||
         errno == EAGAIN;
}

}  // namespace

DeviceLease::DeviceLease(const std::string& device_id, bool is_gpu,
                         const std::function<ChildDaemon&()>& start)
    : directory_(std::in_place, device_id), is_gpu_(is_gpu) {
  const std::string& path = directory_->path();
  directory_->TakeLease();
  directory_->OneAtATime([&] {
    if (Listens(path)) return;
    daemon_ = &start();
    daemon_->KeepAlive(device_id, path);
    while (!Listens(path) && daemon_->IsRunning()) usleep(1000);
  });
}

bool DeviceLease::OwnsLiveDaemon() const {
  return daemon_ != nullptr && daemon_->IsRunning() && !(is_gpu_ && daemon_->HasStopped());
}

}  // namespace rankmux::tools
