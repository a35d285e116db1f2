#include "server/session/session.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <new>
#include <system_error>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "base/system_limits.h"
#include "proto/version.h"
#include "proto/wire.h"
#include "server/session/operands.h"
#include "spdlog/spdlog.h"

namespace rankmux::server {
namespace {

ReplyOrJob EmptyReplyIf(const absl::Status& status) {
  RETURN_IF_ERROR(status);
  return v1::Reply();
}

}  // namespace

Session::Session(Service& service, size_t max_chunk_bytes, Send send)
    : service_(service),
      max_chunk_bytes_(max_chunk_bytes),
      send_(std::move(send)),
      handles_(service) {
  service_.CountSessions(1);
}

Session::~Session() {
  service_.CountSessions(-1);
  progress_.AbandonAll();
  const MutexLock lock(mutex_);
  while (unanswered_ > 0) answered_.Wait(mutex_);
  service_.statistics().Close(number_);
}

void Session::Drain(const std::function<bool()>& is_gone) {
  const MutexLock lock(mutex_);
  while (unanswered_ > 0 && !is_gone()) answered_.WaitFor(mutex_, std::chrono::milliseconds(20));
}

bool Session::Admit() {
  const MutexLock lock(mutex_);
  return ++unanswered_ <= wire::kMaxInFlight;
}

void Session::Handle(const v1::Request& request, const FileDescriptor& attached) {
  const RequestInfo info(request);
  if (!Admit()) {
    return Answer(info, absl::ResourceExhaustedError(absl::StrFormat(
                            "%d requests are in flight, which is the limit", wire::kMaxInFlight)));
  }
  absl::StatusOr<v1::Reply> result;
  try {
    ReplyOrJob outcome = Dispatch(request, attached);
    if (!outcome.ok()) {
      result = outcome.status();
    } else if (auto* reply = std::get_if<v1::Reply>(&*outcome)) {
      result = std::move(*reply);
    } else {
      return Submit(info, std::get<std::unique_ptr<RequestJob>>(*std::move(outcome)));
    }
  } catch (const std::bad_alloc&) {
    result =
        absl::ResourceExhaustedError("the daemon is out of host memory" + LimitsBehind(ENOMEM));
  } catch (const std::system_error& error) {
    result = absl::ResourceExhaustedError("the daemon was refused a resource: " + CauseOf(error));
  }
  Answer(info, std::move(result));
}

ReplyOrJob Session::Dispatch(const v1::Request& request, const FileDescriptor& attached) {
  if (service_.scheduler().device_lost()) return absl::InternalError("the device is lost");
  switch (request.kind_case()) {
    case v1::Request::kHello:
      return Greet(request.hello());
    case v1::Request::kPing:
      return v1::Reply();
    case v1::Request::kRelease:
      return EmptyReplyIf(handles_.Release(request.release().handle()));
    case v1::Request::kRestore:
      return EmptyReplyIf(
          handles_.Restore(request.restore().earlier(), request.restore().handle()));
    case v1::Request::kAttachSegment:
      return AddSegment(Segment::Attach(attached, request.attach_segment().bytes(), pinner_));
    case v1::Request::kCreateSegment:
      return AddSegment(Segment::Create(request.create_segment().bytes(), pinner_));
    case v1::Request::kWriteSegment:
      return EmptyReplyIf(Write(request.write_segment()));
    case v1::Request::kReadSegment:
      return Read(request.read_segment().region());
    case v1::Request::kFollow: {
      v1::Reply reply;
      reply.set_progress(progress_.Follow(request.follow().request(), request.follow().cancel()));
      return reply;
    }
    default:
      return CallHandler(request);
  }
}

ReplyOrJob Session::CallHandler(const v1::Request& request) {
  const auto* field = v1::Request::descriptor()->FindFieldByNumber(request.kind_case());
  const auto* message =
      field != nullptr ? &v1::Request::GetReflection()->GetMessage(request, field) : nullptr;
  const Handler* handler = message != nullptr ? Handlers::For(*message) : nullptr;
  if (handler == nullptr) {
    return absl::UnimplementedError("the request is of no kind that this daemon knows");
  }
  if (!handler->kind.empty() && !service_.HasKind(handler->kind)) {
    const v1::Daemon& daemon = service_.identity();
    return absl::UnimplementedError(
        absl::StrFormat("%s is %s work, and the %s back end has only: %s", field->name(),
                        handler->kind, daemon.backend(), absl::StrJoin(daemon.kinds(), ", ")));
  }
  ASSIGN_OR_RETURN(auto outcome, handler->handle(*message, {service_, handles_, progress_,
                                                            request.id(), request.group()}));
  // Clients expect a timing in every reply of a handler, even if nothing was computed.
  if (auto* reply = std::get_if<v1::Reply>(&outcome)) reply->mutable_timing();
  return outcome;
}

absl::StatusOr<v1::Reply> Session::Greet(const v1::Hello& hello) const {
  if (service_.is_retired()) return absl::UnavailableError("the daemon is stopping");
  if (hello.protocol_version() > wire::kProtocolVersion) {
    return absl::FailedPreconditionError(absl::StrFormat(
        "the client is rankmux %.32s with protocol %d, and the daemon is rankmux %s with protocol "
        "%d; start the daemon of the client's installation",
        absl::CHexEscape(hello.version()), hello.protocol_version(), wire::kVersion,
        wire::kProtocolVersion));
  }
  service_.statistics().Label(number_, hello.label());
  v1::Reply reply;
  *reply.mutable_daemon() = service_.identity();
  return reply;
}

absl::StatusOr<v1::Reply> Session::AddSegment(
    const absl::StatusOr<std::shared_ptr<Segment>>& segment) {
  RETURN_IF_ERROR(segment.status());
  return ReplyWithHandle(handles_, *segment);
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
  Operands operands(handles_);
  const std::span<char> chunk = operands.InSegment<char>("write_segment", region);
  std::copy_n(request.data().data(), chunk.size(), chunk.data());
  return operands.status();
}

absl::StatusOr<v1::Reply> Session::Read(const v1::Region& region) {
  RETURN_IF_ERROR(CheckChunk(region.bytes()));
  Operands operands(handles_);
  const std::span<char> chunk = operands.InSegment<char>("read_segment", region);
  RETURN_IF_ERROR(operands.status());
  v1::Reply reply;
  reply.set_data(std::string_view(chunk.data(), chunk.size()));
  return reply;
}

void Session::Submit(const RequestInfo& request, std::unique_ptr<RequestJob> job) {
  const auto finished = job->blocks_session() ? std::make_shared<std::promise<void>>() : nullptr;
  const std::future<void> waiting = finished ? finished->get_future() : std::future<void>();
  job->set_on_finish([=, this](const absl::StatusOr<v1::Reply>& result, const Times& times) {
    Answer(request, result, times);
    if (finished) finished->set_value();
  });
  service_.scheduler().Submit(std::move(job), submitter_, request.kind);
  if (finished) waiting.wait();
}

void Session::Answer(const RequestInfo& request, absl::StatusOr<v1::Reply> result,
                     const Times& times) {
  const absl::Status status = result.status();
  service_.statistics().Count(number_, request, status, times);
  v1::Reply reply = std::move(result).value_or(v1::Reply());
  reply.set_id(request.id);
  if (times.launches > 0) AddTo(*reply.mutable_timing(), times);
  if (!status.ok()) {
    spdlog::debug("session {}: refused {}: {}", number_, request.kind, status.message());
    reply.set_code(status.raw_code());
    reply.set_message(status.message());
  }
  // Under one lock, so that the request no longer counts when the client gets its reply, and so
  // that the session outlives the delivery.
  const MutexLock lock(mutex_);
  --unanswered_;
  send_(std::move(reply));
  answered_.NotifyAll();
}

}  // namespace rankmux::server
