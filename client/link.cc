#include "client/link.h"

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <utility>

#include "proto/job_directory.h"
#include "proto/version.h"

namespace rankmux::client {
namespace {

std::string Label() {
  if (const auto chosen = wire::Variable("RANKMUX_LABEL")) return chosen->substr(0, 1000);
  std::string label = program_invocation_short_name + (" " + std::to_string(getpid()));
  for (const char* name : {"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (const auto rank = wire::Variable(name)) return label + " rank " + *rank;
  }
  return label;
}

// Zero if the object is lost, also because the new daemon has no room for it.
uint64_t Make(const Link::Recipe& recipe, Channel& channel) try {
  return recipe.make ? recipe.make(channel) : 0;
} catch (const Gone&) {
  throw;
} catch (const Error&) {
  return 0;
}

void Restore(uint64_t earlier, const Link::Recipe& recipe, Channel& channel) {
  Message message;
  auto* restore = message.As(rankmux_v1_Request_mutable_restore);
  rankmux_v1_Restore_set_earlier(restore, earlier);
  rankmux_v1_Restore_set_handle(restore, Make(recipe, channel));
  channel.Call(message);
}

}  // namespace

Link::Link(const Address& address, const Transport& transport)
    : transport_(transport), endpoint_(address, transport.shares_memory) {}

SharedChannel Link::Current() {
  owner_.Check();
  const std::lock_guard lock(mutex_);
  return channel_;
}

bool Link::Replace(const SharedChannel& broken) {
  const std::lock_guard lock(mutex_);
  try {
    if (channel_ == broken) channel_ = Connect();
    patient_ = true;
  } catch (const Gone&) {
    endpoint_.AwaitEndOfDaemon();
    patient_ = false;
  }
  return patient_;
}

SharedChannel Link::Connect() {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::seconds(patient_ ? wire::kRestartSeconds : 0);
  for (;; usleep(5000)) {
    try {
      auto channel = std::make_shared<Channel>(transport_.open(endpoint_.Dial()));
      Greet(*channel);
      for (const bool segments : {true, false}) {
        for (const auto& [handle, recipe] : recipes_) {
          if (recipe.is_segment == segments) Restore(handle, recipe, *channel);
        }
      }
      return channel;
    } catch (const Gone&) {
      if (!endpoint_.ExpectsRestart() || Clock::now() >= deadline) throw;
    }
  }
}

void Link::Greet(Channel& channel) {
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
}

void Link::Remember(uint64_t handle, Recipe recipe, const SharedChannel& origin) {
  const std::lock_guard lock(mutex_);
  const Recipe& kept = recipes_[handle] = std::move(recipe);
  try {
    if (origin != channel_) Restore(handle, kept, *channel_);
  } catch (const Gone&) {  // NOLINT(bugprone-empty-catch): the next daemon gets it with the others.
  }
}

// A recipe may own heap memory, and the heap calls the link. So it ends outside the lock.
void Link::DropRecipe(uint64_t handle) {
  owner_.Check();
  Recipe dropped;
  const std::lock_guard lock(mutex_);
  if (const auto entry = recipes_.find(handle); entry != recipes_.end()) {
    if (!entry->second.is_segment) std::swap(entry->second, dropped);
  }
}

void Link::Release(uint64_t handle) {
  owner_.Check();
  std::unique_lock lock(mutex_);
  const auto known = recipes_.extract(handle);
  const SharedChannel channel = channel_;
  lock.unlock();

  Message message;
  rankmux_v1_Release_set_handle(message.As(rankmux_v1_Request_mutable_release), handle);
  try {
    channel->Call(message);
  } catch (const Gone&) {
    if (!known) throw;
  }
}

}  // namespace rankmux::client
