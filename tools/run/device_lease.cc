#include "tools/run/device_lease.h"

#include <unistd.h>

#include <cerrno>
#include <functional>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/system_limits.h"
#include "node/sockets.h"
#include "proto/wire.h"
#include "tools/common/output.h"

namespace rankmux::tools {
namespace {

// Waits count their steps of a millisecond, so the time in which the job is suspended does not
// count.
constexpr int kStepsPerSecond = 1000;
void Step() { usleep(1'000'000 / kStepsPerSecond); }

bool Listens(const std::string& directory) {
  return node::Connect(directory, node::kShmSocket, SOCK_SEQPACKET | SOCK_NONBLOCK).valid() ||
         errno == EAGAIN;
}

}  // namespace

DeviceLease::DeviceLease(Device device, const RunFiles& run, std::unique_ptr<ChildDaemon>& surveyor)
    : device_(std::move(device)),
      run_(run),
      bit_(uint64_t{1} << std::hash<std::string>()(device_.id) % 64) {
  Join();
  AwaitDaemon(surveyor);
}

void DeviceLease::Join() {
  directory_.emplace(device_.id);
  for (int step = 0; !directory_->TryLease(); Step()) {  // Its daemon is just stopping.
    if (++step > wire::kStoppedSeconds * kStepsPerSecond)
      throw std::runtime_error("the daemon has been stopped");
  }
  restart_lock_ = directory_->HoldRestartLock(node::DeviceDirectory::Restarter::kLauncher);
}

// A daemon makes its sockets as soon as it has been elected, and again if they are deleted. If one
// stays out of reach, the ranks will say so.
void DeviceLease::AwaitDaemon(std::unique_ptr<ChildDaemon>& surveyor) {
  int unreachable = 0;
  for (int step = 0; step < wire::kRestartSeconds * kStepsPerSecond; ++step, Step()) {
    if (Listens(directory_->path())) return;
    if (directory_->HasDaemon() && ++unreachable > kStepsPerSecond / 2) return;
    if (!MustStartDaemon()) {
      if (!restart_lock_.valid()) return;
    } else if (surveyor != nullptr) {
      (daemon_ = std::move(surveyor))->ServeFirstDevice();
    } else {
      daemon_ = std::make_unique<ChildDaemon>(device_.backend, device_.id, restarts_);
    }
  }
}

void DeviceLease::Tend() try {
  if (!MustStartDaemon()) return;
  if (!std::exchange(has_reported_loss_, false)) {
    if (restarts_ == wire::kRestarts) return GiveUp("it has gone too often");
    ++restarts_;
    PrintError("the daemon has gone, so this launcher starts another");
  }
  if (!directory_->IsIntact()) Join();
  daemon_ = std::make_unique<ChildDaemon>(device_.backend, device_.id, restarts_);
} catch (const std::exception& error) {
  GiveUp(CauseOf(error));
}

bool DeviceLease::MustStartDaemon() {
  if (daemon_ != nullptr && daemon_->IsRunning()) return false;
  if (daemon_ != nullptr) ReportEndOfDaemon();
  if ((run_.kinds().failed_devices & bit_) != 0) restart_lock_ = FileDescriptor();
  return restart_lock_.valid() && !directory_->HasDaemon() && directory_->TryToOwn();
}

void DeviceLease::ReportEndOfDaemon() {
  const std::unique_ptr<ChildDaemon> ended = std::move(daemon_);
  if (ended->WasKilled()) {
    ended->PrintRestarts();
    const int left = wire::kRestarts - restarts_;
    PrintError(absl::StrFormat("the daemon has died: %s; %d of %d restarts are left",
                               ended->CauseOfEnd(), left, wire::kRestarts));
    has_reported_loss_ = true;
    if (++restarts_ > wire::kRestarts) run_.kinds().failed_devices |= bit_;
  } else if (!directory_->HasDaemon()) {  // Otherwise it has only lost the election.
    GiveUp(ended->status() != 0 ? ended->CauseOfEnd() : "it has stopped");
  }
}

// This also keeps the ranks from saying that the daemon has gone.
void DeviceLease::GiveUp(const std::string& cause) {
  run_.counts().IsFirst(node::RunCounters::Warning::kNoDaemon);
  if ((run_.kinds().failed_devices.fetch_or(bit_) & bit_) == 0)
    PrintError("the daemon has failed: " + cause + "; the run goes on without it");
  restart_lock_ = FileDescriptor();
}

void DeviceLease::End() try {
  if (daemon_ != nullptr && !daemon_->IsRunning()) ReportEndOfDaemon();
  if (daemon_ != nullptr) {
    daemon_->PrintRestarts();
    daemon_->Continue();
  }
  restart_lock_ = FileDescriptor();
  if (directory_) directory_->EndLease();
} catch (const std::system_error&) {
  directory_.reset();
}

bool DeviceLease::IsDaemonStopping() {
  if (!directory_) return false;
  if (directory_->IsDaemonUnwanted()) return true;
  // It has let go of its folder, and may still be tidying up.
  return daemon_ != nullptr && !directory_->HasDaemon() && daemon_->IsRunning() &&
         !(device_.is_gpu && daemon_->HasStopped());
}

}  // namespace rankmux::tools
