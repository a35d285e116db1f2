#include "client/core/reconnecting_session.h"

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <utility>

#include "base/environment.h"
#include "proto/version.h"

namespace rankmux::client {
namespace {

std::string Label() {
  if (const auto chosen = GetEnv("RANKMUX_LABEL")) return chosen->substr(0, 1000);
  std::string label = program_invocation_short_name + (" " + std::to_string(getpid()));
  for (const char* name : {"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const auto rank = GetEnv(name)) return label + " rank " + *rank;
  }
  return label;
}

// Returns the new handle, or zero if the object is lost. It is also lost if the daemon refuses it.
uint64_t Make(const ReconnectingSession::Restorer& restorer, Channel& channel) try {
  return restorer.make ? restorer.make(channel) : 0;
} catch (const DaemonGone&) {
  throw;
} catch (const Error&) {
  return 0;
}

void Restore(uint64_t earlier, const ReconnectingSession::Restorer& restorer, Channel& channel) {
  Message message;
  auto* restore = message.As(rankmux_v1_Request_mutable_restore);
  rankmux_v1_Restore_set_earlier(restore, earlier);
  rankmux_v1_Restore_set_handle(restore, Make(restorer, channel));
  channel.Call(message);
}

}  // namespace

ReconnectingSession::ReconnectingSession(const Address& address, const Transport& transport,
                                         SharedMappings& mappings)
    : transport_(transport), mappings_(mappings), endpoint_(address, transport.shares_memory) {
  const MutexLock lock(mutex_);
  channel_ = Connect();
}

SharedChannel ReconnectingSession::Current() {
  owner_.Check();
  const MutexLock lock(mutex_);
  return channel_;
}

std::string ReconnectingSession::DeviceId() {
  const MutexLock lock(mutex_);
  return endpoint_.path().substr(endpoint_.path().rfind('/') + 1);
}

bool ReconnectingSession::Reconnect(const SharedChannel& broken) {
  const MutexLock lock(mutex_);
  if (mappings_.is_cut_off()) return false;
  try {
    if (channel_ == broken) channel_ = Connect();
    waits_for_restart_ = true;
  } catch (const DaemonGone&) {
    const bool lives =
        mappings_.is_cut_off() || endpoint_.LookForDaemon() == Endpoint::Outlook::kUnreachable;
    if (!lives) endpoint_.AwaitEndOfDaemon();
    waits_for_restart_ = false;
  }
  return waits_for_restart_;
}

// It counts attempts and reads no clock, so the time in which the job is suspended does not count.
SharedChannel ReconnectingSession::Connect() {
  constexpr int kAttemptsPerSecond = 50, kUnreachableAttempts = kAttemptsPerSecond;
  int attempts_left = waits_for_restart_ ? wire::kRestartSeconds * kAttemptsPerSecond : 0;
  for (int unreachable = 0;; usleep(1'000'000 / kAttemptsPerSecond)) {
    try {
      FileDescriptor socket = endpoint_.Dial();
      auto channel = std::make_shared<Channel>(transport_.open(
          std::move(socket), std::make_unique<DaemonWatch>(endpoint_.path(), mappings_)));
      Greet(*channel);
      for (const bool segments : {true, false}) {
        for (const auto& [handle, restorer] : restorers_) {
          if (restorer.is_segment == segments) Restore(handle, restorer, *channel);
        }
      }
      return channel;
    } catch (const DaemonGone&) {
      using enum Endpoint::Outlook;
      const Endpoint::Outlook outlook = endpoint_.LookForDaemon();
      unreachable = outlook == kUnreachable ? unreachable + 1 : 0;
      if (outlook == kNoDaemon || unreachable > kUnreachableAttempts || --attempts_left < 0 ||
          mappings_.is_cut_off())
        throw;
    }
  }
}

void ReconnectingSession::Greet(Channel& channel) {
  Message message;
  auto* hello = message.As(rankmux_v1_Request_mutable_hello);
  const std::string label = Label();
  rankmux_v1_Hello_set_protocol_version(hello, wire::kProtocolVersion);
  rankmux_v1_Hello_set_version(hello, upb_StringView_FromString(wire::kVersion));
  rankmux_v1_Hello_set_label(hello, {label.data(), label.size()});
  const Reply reply = channel.Call(message);
  const rankmux_v1_Daemon* daemon = rankmux_v1_Reply_daemon(reply.get());
  if (daemon == nullptr) throw Error(RANKMUX_FAILED_PRECONDITION, "the daemon has no identity");
  if (daemon_pid_.exchange(rankmux_v1_Daemon_pid(daemon)) != 0) return;
  const auto text = [](upb_StringView view) { return std::string(view.data, view.size); };
  backend_ = text(rankmux_v1_Daemon_backend(daemon));
  device_ = text(rankmux_v1_Daemon_device(daemon));
  fp32_per_fp64_ = rankmux_v1_Daemon_fp32_per_fp64(daemon);
  size_t count = 0;
  const upb_StringView* kinds = rankmux_v1_Daemon_kinds(daemon, &count);
  for (size_t i = 0; i < count; ++i) kinds_.push_back(text(kinds[i]));
  if (count == 0) kinds_ = {"grid", "multiply", "triples"};  // Release 1.0.0 lists none.
}

void ReconnectingSession::AddObject(uint64_t handle, Restorer restorer,
                                    const SharedChannel& origin) {
  const MutexLock lock(mutex_);
  const Restorer& kept = restorers_[handle] = std::move(restorer);
  try {
    if (origin != channel_) Restore(handle, kept, *channel_);
  } catch (const DaemonGone&) {  // NOLINT(bugprone-empty-catch)
    // The next daemon gets it with the others.
  }
}

// A restorer may own heap memory, and the heap calls this object under its own lock. So here and in
// Release a restorer is destroyed only after `mutex_` is unlocked.
void ReconnectingSession::DropRestorer(uint64_t handle) {
  owner_.Check();
  Restorer dropped;
  const MutexLock lock(mutex_);
  if (const auto entry = restorers_.find(handle); entry != restorers_.end()) {
    if (!entry->second.is_segment) std::swap(entry->second, dropped);
  }
}

void ReconnectingSession::Release(uint64_t handle) {
  owner_.Check();
  decltype(restorers_)::node_type known;
  SharedChannel channel;
  {
    const MutexLock lock(mutex_);
    known = restorers_.extract(handle);
    channel = channel_;
  }

  Message message;
  rankmux_v1_Release_set_handle(message.As(rankmux_v1_Request_mutable_release), handle);
  try {
    channel->Call(message);
  } catch (const DaemonGone&) {
    if (!known) throw;
  }
}

}  // namespace rankmux::client
