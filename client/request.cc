#include "client/request.h"

#include <algorithm>
#include <memory>
#include <string>

#include "proto/ledger.h"
#include "proto/wire.h"

using rankmux::client::Allocated;
using rankmux::client::Guarded;
using rankmux::client::Message;
using rankmux::client::NotNull;
using rankmux::client::Region;
using rankmux::wire::kMaxChunkBytes;

namespace {

void Encode(const Region& region, rankmux_v1_Region* message) {
  rankmux_v1_Region_set_segment(Allocated(message), region.segment);
  rankmux_v1_Region_set_offset(message, region.offset);
  rankmux_v1_Region_set_bytes(message, region.bytes);
}

void Count(const rankmux_v1_Timing& timing) {
  auto& ledger = rankmux::wire::Ledger::OfThisProcess();
  ++ledger.served;
  ledger.queue_seconds += rankmux_v1_Timing_queue_seconds(&timing);
  ledger.transfer_seconds += rankmux_v1_Timing_transfer_seconds(&timing);
  ledger.kernel_seconds += rankmux_v1_Timing_kernel_seconds(&timing);
}

}  // namespace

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
  std::byte* in_heap = user.data();
  std::optional<Region> found = client_.heap.Find(user);
  if (!found) {
    in_heap = staging_.emplace_back(client_.heap.Allocate(user.size()));
    found = client_.heap.Find({in_heap, user.size()});
  }
  const Array array = {user, in_heap, found.value()};
  Encode(array.region, region);
  return array;
}

void rankmux_request::Upload(const Array& array) {
  if (client_.channel.shares_memory()) {
    if (array.in_heap != array.user.data()) std::ranges::copy(array.user, array.in_heap);
    return;
  }
  for (size_t done = 0; done < array.user.size(); done += kMaxChunkBytes) {
    Message message;
    auto* write = message.As(rankmux_v1_Request_mutable_write_segment);
    rankmux_v1_WriteSegment_set_segment(write, array.region.segment);
    rankmux_v1_WriteSegment_set_offset(write, array.region.offset + done);
    rankmux_v1_WriteSegment_set_data(write, {reinterpret_cast<const char*>(&array.user[done]),
                                             std::min(kMaxChunkBytes, array.user.size() - done)});
    client_.channel.Call(message);
  }
}

void rankmux_request::Download(const Array& array) {
  if (client_.channel.shares_memory()) {
    if (array.in_heap != array.user.data()) {
      std::copy_n(array.in_heap, array.user.size(), array.user.data());
    }
    return;
  }
  for (size_t done = 0; done < array.user.size(); done += kMaxChunkBytes) {
    const size_t bytes = std::min(kMaxChunkBytes, array.user.size() - done);
    Message message;
    Encode({array.region.segment, array.region.offset + done, bytes},
           rankmux_v1_ReadSegment_mutable_region(
               message.As(rankmux_v1_Request_mutable_read_segment), message.arena.get()));
    const rankmux::client::Reply reply = client_.channel.Call(message);
    const upb_StringView chunk = rankmux_v1_Reply_data(reply.get());
    if (chunk.size != bytes) throw rankmux::Error(RANKMUX_INTERNAL, "a chunk has the wrong size");
    std::copy_n(reinterpret_cast<const std::byte*>(chunk.data), bytes, &array.user[done]);
  }
}

double rankmux_request::Follow(bool cancel) {
  Message message;
  auto* follow = message.As(rankmux_v1_Request_mutable_follow);
  rankmux_v1_Follow_set_request(follow, id_);
  rankmux_v1_Follow_set_cancel(follow, cancel);
  return rankmux_v1_Reply_progress(client_.channel.Call(message).get());
}

rankmux::client::Reply rankmux_request::Wait() {
  rankmux::client::Reply reply = client_.channel.Await(id_);
  for (const Array& output : outputs_) Download(output);
  if (decode_) decode_(reply.get());
  Count(NotNull("the reply's timing", rankmux_v1_Reply_timing(reply.get())));
  return reply;
}

rankmux_status rankmux_progress(rankmux_request* request, double* fraction) {
  return Guarded([&] {
    NotNull("fraction", fraction) = NotNull("request", request).Follow(/*cancel=*/false);
  });
}

rankmux_status rankmux_cancel(rankmux_request* request) {
  return Guarded([&] { NotNull("request", request).Follow(/*cancel=*/true); });
}

int rankmux_ready(rankmux_request* request) {
  bool ready = true;
  Guarded([&] { ready = NotNull("request", request).Ready(); });
  return ready ? 1 : 0;
}

rankmux_status rankmux_wait(rankmux_request* request) {
  const std::unique_ptr<rankmux_request> owner(request);
  return Guarded([&] { NotNull("request", request).Wait(); });
}
