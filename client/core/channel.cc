#include "client/core/channel.h"

#include <utility>

#include "proto/wire.h"

namespace rankmux::client {
namespace {

Reply Decode(const std::string& bytes) {
  Reply reply;
  reply.message = rankmux_v1_Reply_parse(bytes.data(), bytes.size(), reply.arena.get());
  if (reply.message == nullptr) throw Error(RANKMUX_UNAVAILABLE, "cannot decode a reply");
  return reply;
}

rankmux_status StatusOf(int code) {
  for (const rankmux_status known :
       {RANKMUX_CANCELLED, RANKMUX_INVALID_ARGUMENT, RANKMUX_STALE_HANDLE,
        RANKMUX_RESOURCE_EXHAUSTED, RANKMUX_ABORTED, RANKMUX_UNIMPLEMENTED, RANKMUX_UNAVAILABLE,
        RANKMUX_DATA_LOST}) {
    if (code == known) return known;
  }
  return RANKMUX_FAILED_PRECONDITION;
}

}  // namespace

bool Channel::ReceiveOne(bool wait) {
  if (broken_) return false;
  if (receiving_) {
    if (wait) received_.Wait(mutex_);
    return wait;
  }
  receiving_ = true;
  mutex_.Unlock();
  std::optional<Reply> reply;
  std::optional<std::string> failure;
  try {
    if (const auto bytes = carrier_->Receive(wait)) reply = Decode(*bytes);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  mutex_.Lock();
  receiving_ = false;
  received_.NotifyAll();
  broken_ = failure;
  if (!reply) return false;
  --unanswered_;
  const uint64_t id = rankmux_v1_Reply_id(reply->get());
  replies_.emplace(id, *std::move(reply));
  return true;
}

uint64_t Channel::Submit(Message& message, int attached) {
  const MutexLock lock(mutex_);
  while (unanswered_ >= wire::kMaxInFlight && ReceiveOne(/*wait=*/true)) {
  }
  if (broken_) throw DaemonGone(*broken_);

  // Sent under the lock, so that no thread waits for the reply to a request that never left.
  const uint64_t id = ++last_id_;
  rankmux_v1_Request_set_id(message.request, id);
  size_t size = 0;
  const char* bytes =
      Allocated(rankmux_v1_Request_serialize(message.request, message.arena.get(), &size));
  carrier_->Send({bytes, size}, attached);
  ++unanswered_;
  return id;
}

bool Channel::Ready(uint64_t id) {
  const MutexLock lock(mutex_);
  while (!replies_.contains(id) && ReceiveOne(/*wait=*/false)) {
  }
  return replies_.contains(id) || broken_;
}

Reply Channel::Await(uint64_t id) {
  const MutexLock lock(mutex_);
  while (!replies_.contains(id) && ReceiveOne(/*wait=*/true)) {
  }
  auto node = replies_.extract(id);
  if (node.empty()) throw DaemonGone(broken_.value_or("no reply"));
  const rankmux_v1_Reply* reply = node.mapped().get();
  if (const int code = rankmux_v1_Reply_code(reply); code != RANKMUX_OK) {
    const upb_StringView message = rankmux_v1_Reply_message(reply);
    if (code == RANKMUX_INTERNAL) throw DaemonGone({message.data, message.size}, RANKMUX_INTERNAL);
    throw Error(StatusOf(code), {message.data, message.size});
  }
  return std::move(node.mapped());
}

}  // namespace rankmux::client
