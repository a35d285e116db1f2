#include "server/session.h"

#include <algorithm>
#include <chrono>
#include <new>
#include <utility>

#include "absl/strings/escaping.h"
#include "proto/version.h"
#include "proto/wire.h"
#include "server/handlers.h"
#include "spdlog/spdlog.h"

namespace rankmux::server {

Session::Session(Service& service, size_t max_chunk_bytes, Send send)
    : service_(service),
      max_chunk_bytes_(max_chunk_bytes),
      send_(std::move(send)),
      resources_(service) {
  service_.CountSessions(1);
}

Session::~Session() {
  service_.CountSessions(-1);
  for (const auto& [id, request] : long_requests_) {
    if (const auto progress = request.lock()) progress->abandoned = true;
  }
  std::unique_lock lock(mutex_);
  answered_.wait(lock, [this] { return unanswered_ == 0; });
  service_.statistics().Close(number_);
}

void Session::Drain(const std::function<bool()>& is_gone) {
  std::unique_lock lock(mutex_);
  while (unanswered_ > 0 && !is_gone()) answered_.wait_for(lock, std::chrono::milliseconds(20));
}

void Session::Handle(const v1::Request& request, const FileDescriptor& attached) {
  std::unique_lock lock(mutex_);
  const bool admitted = ++unanswered_ <= wire::kMaxInFlight;
  lock.unlock();

  Call call = {Receipt(request)};
  absl::Status status;
  try {
    status = admitted ? Dispatch(request, attached, call)
                      : absl::ResourceExhaustedError(absl::StrFormat(
                            "%d requests are in flight, which is the limit", wire::kMaxInFlight));
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("the daemon is out of host memory");
  }
  if (!call.deferred) Answer(call.receipt, std::move(call.reply), status);
}

absl::Status Session::Dispatch(const v1::Request& request, const FileDescriptor& attached,
                               Call& call) {
  if (service_.scheduler().device_lost()) return absl::InternalError("the device is lost");
  v1::Reply& reply = call.reply;
  switch (request.kind_case()) {
    case v1::Request::kHello:
      return Greet(request.hello(), reply);
    case v1::Request::kPing:
      return absl::OkStatus();
    case v1::Request::kRelease:
      return resources_.Release(request.release().handle());
    case v1::Request::kRestore:
      return resources_.Restore(request.restore().earlier(), request.restore().handle());
    case v1::Request::kAttachSegment:
      return Keep(Segment::Attach(attached, request.attach_segment().bytes(), pinner_), reply);
    case v1::Request::kCreateSegment:
      return Keep(Segment::Create(request.create_segment().bytes(), pinner_), reply);
    case v1::Request::kWriteSegment:
      return Write(request.write_segment());
    case v1::Request::kReadSegment:
      return Read(request.read_segment().region(), reply);
    case v1::Request::kCreateTaskList:
      return Compute(request.create_task_list(), call);
    case v1::Request::kCollocate:
      return Compute(request.collocate(), call);
    case v1::Request::kIntegrate:
      return Compute(request.integrate(), call);
    case v1::Request::kCreateArray:
      return Compute(request.create_array(), call);
    case v1::Request::kGrowArray:
      return Compute(request.grow_array(), call);
    case v1::Request::kWriteArray:
      return Compute(request.write_array(), call);
    case v1::Request::kReadArray:
      return Compute(request.read_array(), call);
    case v1::Request::kMultiply:
      return Compute(request.multiply(), call);
    case v1::Request::kCreateTensors:
      return Compute(request.create_tensors(), call);
    case v1::Request::kWriteTensor:
      return Compute(request.write_tensor(), call);
    case v1::Request::kSealTensors:
      return Compute(request.seal_tensors(), call);
    case v1::Request::kGrantTensors:
      return Compute(request.grant_tensors(), call);
    case v1::Request::kOpenTensors:
      return Compute(request.open_tensors(), call);
    case v1::Request::kTriples:
      return Compute(request.triples(), call, Track(request.id()));
    case v1::Request::kFollow:
      return Follow(request.follow(), reply);
    case v1::Request::KIND_NOT_SET:
      break;
  }
  return absl::UnimplementedError("the request is of no kind that this daemon knows");
}

absl::Status Session::Greet(const v1::Hello& hello, v1::Reply& reply) const {
  if (service_.is_retired()) return absl::UnavailableError("the daemon is stopping");
  if (hello.protocol_version() > wire::kProtocolVersion) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "the client is rankmux %.32s with protocol %d, and the daemon is rankmux %s with protocol "
        "%d; start the daemon of the client's installation",
        absl::CHexEscape(hello.version()), hello.protocol_version(), wire::kVersion,
        wire::kProtocolVersion));
  }
  service_.statistics().Label(number_, hello.label());
  *reply.mutable_daemon() = service_.identity();
  return absl::OkStatus();
}

absl::Status Session::Keep(const absl::StatusOr<std::shared_ptr<Segment>>& segment,
                           v1::Reply& reply) {
  RETURN_IF_ERROR(segment.status());
  ASSIGN_OR_RETURN(const uint64_t handle, resources_.Add(*segment));
  reply.set_handle(handle);
  return absl::OkStatus();
}

absl::Status Session::CheckChunk(size_t bytes) const {
  if (bytes <= max_chunk_bytes_) return absl::OkStatus();
  return Invalid("a chunk has %d bytes, and the limit is %d", bytes, max_chunk_bytes_);
}

absl::Status Session::Write(const v1::WriteSegment& request) {
  RETURN_IF_ERROR(CheckChunk(request.data().size()));
  v1::Region region;
  region.set_segment(request.segment());
  region.set_offset(request.offset());
  region.set_bytes(request.data().size());
  Lease lease;
  const std::span<char> chunk = lease.View<char>(resources_, "write_segment", region);
  std::copy_n(request.data().data(), chunk.size(), chunk.data());
  return lease.status();
}

absl::Status Session::Read(const v1::Region& region, v1::Reply& reply) {
  RETURN_IF_ERROR(CheckChunk(region.bytes()));
  Lease lease;
  const std::span<char> chunk = lease.View<char>(resources_, "read_segment", region);
  reply.set_data(std::string_view(chunk.data(), chunk.size()));
  return lease.status();
}

std::shared_ptr<Progress> Session::Track(uint64_t id) {
  std::erase_if(long_requests_, [](const auto& entry) { return entry.second.expired(); });
  auto progress = std::make_shared<Progress>();
  long_requests_.emplace(id, progress);
  return progress;
}

absl::Status Session::Follow(const v1::Follow& request, v1::Reply& reply) {
  reply.set_progress(1);
  for (auto [entry, end] = long_requests_.equal_range(request.request()); entry != end; ++entry) {
    if (const auto progress = entry->second.lock()) {
      if (request.cancel()) progress->cancelled = true;
      reply.set_progress(progress->fraction);
    }
  }
  return absl::OkStatus();
}

template <class Message, class... More>
absl::Status Session::Compute(const Message& message, Call& call, More... more) {
  const Done done = [this, receipt = call.receipt](const absl::StatusOr<v1::Reply>& result,
                                                   const Times& times) {
    v1::Reply reply = result.value_or(v1::Reply());
    AddTo(*reply.mutable_timing(), times);
    Answer(receipt, std::move(reply), result.status(), times);
  };
  ASSIGN_OR_RETURN(std::unique_ptr<Job> job, Accept(message, resources_, done, std::move(more)...));
  if (job != nullptr) service_.scheduler().Submit(std::move(job), share_, call.receipt.kind);
  call.deferred = true;
  return absl::OkStatus();
}

void Session::Answer(const Receipt& receipt, v1::Reply reply, const absl::Status& status,
                     const Times& times) {
  service_.statistics().Count(number_, receipt, status, times);
  reply.set_id(receipt.id);
  if (!status.ok()) {
    spdlog::debug("session {}: refused {}: {}", number_, receipt.kind, status.message());
    reply.set_code(status.raw_code());
    reply.set_message(status.message());
  }
  // Under one lock, so that the slot is free when the client learns of it, and so that the session
  // outlives the delivery.
  const std::lock_guard lock(mutex_);
  --unanswered_;
  send_(std::move(reply));
  answered_.notify_all();
}

}  // namespace rankmux::server
