#ifndef RANKMUX_SERVER_SESSION_SESSION_H_
#define RANKMUX_SERVER_SESSION_SESSION_H_

#include <cstddef>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "base/file_descriptor.h"
#include "base/mutex.h"
#include "proto/rankmux.pb.h"
#include "server/session/handle_table.h"
#include "server/session/handler.h"
#include "server/session/progress.h"
#include "server/session/service.h"

namespace rankmux::server {

// One client's connection, whichever carrier it came by. All that it holds ends with it. It answers
// the requests about itself and its segments, and passes all others to their handlers.
class Session {
 public:
  // Delivers a reply. It is called from any thread, one at a time, and must not block.
  using Send = std::function<void(v1::Reply)>;

  // A chunk of a segment in a request or a reply may hold `max_chunk_bytes`.
  Session(Service& service, size_t max_chunk_bytes, Send send);

  // Stops the long requests, and waits until every request is answered.
  ~Session();

  // Waits until every request is answered, or is_gone().
  void Drain(const std::function<bool()>& is_gone);

  // Answers the request now or later. For the carrier's thread only.
  void Handle(const v1::Request& request, const FileDescriptor& attached);

 private:
  // Whether the client is within its limit of unanswered requests, this one included.
  bool Admit();

  ReplyOrJob Dispatch(const v1::Request& request, const FileDescriptor& attached);
  ReplyOrJob CallHandler(const v1::Request& request);

  absl::StatusOr<v1::Reply> Greet(const v1::Hello& hello) const;
  absl::StatusOr<v1::Reply> AddSegment(const absl::StatusOr<std::shared_ptr<Segment>>& segment);
  absl::Status Write(const v1::WriteSegment& request);
  absl::StatusOr<v1::Reply> Read(const v1::Region& region);
  absl::Status CheckChunk(size_t bytes) const;

  void Submit(const RequestInfo& request, std::unique_ptr<RequestJob> job);
  void Answer(const RequestInfo& request, absl::StatusOr<v1::Reply> result,
              const Times& times = {});

  Service& service_;
  const size_t max_chunk_bytes_;
  const Send send_;
  Pinner pinner_ = service_.NewPinner();
  HandleTable handles_;
  Submitter submitter_;
  const uint64_t number_ = service_.statistics().Open([this] { return handles_.memory_use(); });
  ProgressTable progress_;

  Mutex mutex_;  // Also held while a reply is sent.
  ConditionVariable answered_;
  int unanswered_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SESSION_SESSION_H_
