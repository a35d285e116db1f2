#include "client/core/group.h"

#include <utility>

namespace rankmux::client {

ScopedHandle::~ScopedHandle() {
  if (handle_ != 0) Guarded([this] { client_.session.Release(handle_); });
}

PendingCall::PendingCall(rankmux_client& client, Message message)
    : client_(&client), message_(std::move(message)) {
  id_ = client.session.WithRetries(
      [&](const SharedChannel& channel) { return (channel_ = channel)->Submit(message_); });
}

Reply PendingCall::Await() {
  return client_->session.WithRetries([&](const SharedChannel& channel) {
    return channel == channel_ ? channel->Await(id_) : channel->Call(message_);
  });
}

Group::Group(rankmux_client& client, Heap& memory, uint64_t token)
    : client_(client), memory_(memory), token_(token) {}

uint64_t Group::Enter() {
  Message message;
  if (token_ == 0) {
    message.As(rankmux_v1_Request_mutable_create_group);
  } else {
    rankmux_v1_JoinGroup_set_grant(message.As(rankmux_v1_Request_mutable_join_group), token_);
  }
  return client_.session.WithRetries([&](const SharedChannel& channel) {
    const Reply reply = channel->Call(message);
    if (token_ == 0) token_ = rankmux_v1_Reply_grant(reply.get());
    member_ = rankmux_v1_Reply_member(reply.get());
    const uint64_t handle = rankmux_v1_Reply_handle(reply.get());
    client_.session.AddObject(handle, {}, channel);
    return handle;
  });
}

Region Group::Locate(std::span<const std::byte> bytes) const {
  if (bytes.empty()) return {};
  Region region = memory_.Lend(bytes, client_.session);
  region.member = member_;
  return region;
}

Reply Group::Call(Message& message) const {
  if (member_ == 0) rankmux_v1_Request_set_group(message.request, handle_.get());
  return client_.session.WithRetries(
      [&](const SharedChannel& channel) { return channel->Call(message); });
}

PendingCall Group::Submit(Message message) const {
  if (member_ == 0) rankmux_v1_Request_set_group(message.request, handle_.get());
  return {client_, std::move(message)};
}

uint64_t Group::Create(Message& message) const {
  if (member_ == 0) rankmux_v1_Request_set_group(message.request, handle_.get());
  return client_.session.WithRetries([&](const SharedChannel& channel) {
    const uint64_t handle = rankmux_v1_Reply_handle(channel->Call(message).get());
    client_.session.AddObject(handle, {}, channel);
    return handle;
  });
}

}  // namespace rankmux::client
