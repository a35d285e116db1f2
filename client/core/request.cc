#include "client/core/request.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "node/run_counters.h"
#include "proto/wire.h"

using rankmux::client::EncodeRegion;
using rankmux::client::Message;
using rankmux::client::NotNull;
using rankmux::client::Region;
using rankmux::client::Reply;
using rankmux::client::SharedChannel;
using rankmux::wire::kMaxChunkBytes;

void rankmux::client::CountServed(const Reply& reply) {
  const auto& timing = NotNull("the reply's timing", rankmux_v1_Reply_timing(reply.get()));
  auto& counters = rankmux::node::RunCounters::OfThisProcess();
  ++counters.served;
  counters.queue_seconds += rankmux_v1_Timing_queue_seconds(&timing);
  counters.transfer_seconds += rankmux_v1_Timing_transfer_seconds(&timing);
  counters.kernel_seconds += rankmux_v1_Timing_kernel_seconds(&timing);
}

rankmux_request::~rankmux_request() {
  for (std::byte* data : staging_) rankmux_free(&client_, data);
}

rankmux_request::Array rankmux_request::Place(const char* field, void* data, size_t count,
                                              size_t element_bytes, rankmux_v1_Region* region) {
  if (count == 0) return {};
  if (count > PTRDIFF_MAX / element_bytes) {
    throw rankmux::Error(RANKMUX_INVALID_ARGUMENT, std::string(field) + " has " +
                                                       std::to_string(count) +
                                                       " elements, more than memory can hold");
  }
  const std::span user(&NotNull(field, static_cast<std::byte*>(data)), count * element_bytes);
  Array array = {.user = user, .encoded = region};
  if (const std::optional<Region> found = client_.heap.Find(user)) {
    array.in_heap = user.data();
    EncodeRegion(array.region = *found, region);
  } else {
    Stage(array);
  }
  return array;
}

void rankmux_request::Stage(Array& array) {
  array.in_heap = staging_.emplace_back(client_.heap.Allocate(array.user.size()));
  array.region = client_.heap.Find({array.in_heap, array.user.size()}).value();
  EncodeRegion(array.region, array.encoded);
}

void rankmux_request::Array::CopyIn() const {
  if (in_heap != user.data()) std::ranges::copy(user, in_heap);
}

void rankmux_request::Array::CopyOut() const {
  if (in_heap != user.data()) std::copy_n(in_heap, user.size(), user.data());
}

bool rankmux_request::CopyInputs() noexcept try {
  for (Array& input : inputs_) {
    if (input.user.empty() || input.in_heap != input.user.data()) continue;
    Stage(input);
    input.CopyIn();
  }
  return true;
} catch (const std::exception&) {
  return false;
}

void rankmux_request::Upload(const Array& array, Channel& channel) const {
  if (client_.session.shares_memory()) return;
  for (size_t done = 0; done < array.region.bytes; done += kMaxChunkBytes) {
    Message message;
    auto* write = message.As(rankmux_v1_Request_mutable_write_segment);
    rankmux_v1_WriteSegment_set_segment(write, array.region.segment);
    rankmux_v1_WriteSegment_set_offset(write, array.region.offset + done);
    rankmux_v1_WriteSegment_set_data(write, {reinterpret_cast<const char*>(array.in_heap + done),
                                             std::min(kMaxChunkBytes, array.region.bytes - done)});
    channel.Call(message);
  }
}

void rankmux_request::Download(const Array& array, Channel& channel) const {
  if (client_.session.shares_memory()) return;
  for (size_t done = 0; done < array.region.bytes; done += kMaxChunkBytes) {
    const size_t bytes = std::min(kMaxChunkBytes, array.region.bytes - done);
    Message message;
    EncodeRegion({array.region.segment, array.region.offset + done, bytes},
                 rankmux_v1_ReadSegment_mutable_region(
                     message.As(rankmux_v1_Request_mutable_read_segment), message.arena.get()));
    const Reply reply = channel.Call(message);
    const upb_StringView chunk = rankmux_v1_Reply_data(reply.get());
    if (chunk.size != bytes) throw rankmux::Error(RANKMUX_INTERNAL, "a chunk has the wrong size");
    std::copy_n(reinterpret_cast<const std::byte*>(chunk.data), bytes, array.in_heap + done);
  }
}

uint64_t rankmux_request::SendOn(Channel& channel) {
  for (const Array& input : inputs_) Upload(input, channel);
  return channel.Submit(message_);
}

void rankmux_request::Submit() {
  client_.session.WithRetries([&](const SharedChannel& channel) {
    id_ = SendOn(*channel);
    channel_ = channel;
  });
}

bool rankmux_request::Ready() {
  client_.session.owner().Check();
  return channel_->Ready(id_);
}

double rankmux_request::Follow(bool cancel) try {
  client_.session.owner().Check();
  Message message;
  auto* follow = message.As(rankmux_v1_Request_mutable_follow);
  rankmux_v1_Follow_set_request(follow, id_);
  rankmux_v1_Follow_set_cancel(follow, cancel);
  return rankmux_v1_Reply_progress(channel_->Call(message).get());
} catch (const rankmux::client::DaemonGone&) {
  return 1;  // Wait will repeat the request, or report the failure.
}

Reply rankmux_request::Wait() {
  Reply reply = client_.session.WithRetries([&](const SharedChannel& channel) {
    if (channel != channel_) id_ = SendOn(*(channel_ = channel));
    Reply answer = channel->Await(id_);
    for (const Array& output : outputs_) Download(output, *channel);
    return answer;
  });
  for (const Array& output : outputs_) output.CopyOut();
  if (decode_) decode_(reply.get());
  CountServed(reply);
  return reply;
}

uint64_t rankmux_request::WaitForHandle(const std::shared_ptr<rankmux_request>& request,
                                        Recovery recovery) {
  // The copy is made before the wait, so that it overlaps the daemon's work.
  if (recovery == Recovery::kRemadeFromCopy && !request->CopyInputs()) recovery = Recovery::kLost;
  const uint64_t handle = rankmux_v1_Reply_handle(request->Wait().get());
  rankmux::client::ReconnectingSession::Restorer restorer;
  if (recovery != Recovery::kLost) {
    restorer.make = [request](Channel& channel) {
      return rankmux_v1_Reply_handle(channel.Await(request->SendOn(channel)).get());
    };
  }
  request->client_.session.AddObject(handle, std::move(restorer),
                                     std::exchange(request->channel_, {}));
  return handle;
}
