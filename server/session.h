#ifndef RANKMUX_SERVER_SESSION_H_
#define RANKMUX_SERVER_SESSION_H_

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "absl/status/status.h"
#include "proto/file_descriptor.h"
#include "proto/rankmux.pb.h"
#include "server/progress.h"
#include "server/resources.h"
#include "server/service.h"

namespace rankmux::server {

// One client's connection, whichever carrier it came by. All that it holds ends with it.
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
  // A request on its way through Dispatch.
  struct Call {
    const Receipt receipt;
    v1::Reply reply;
    bool deferred = false;  // A job answers instead.
  };

  absl::Status Dispatch(const v1::Request& request, const FileDescriptor& attached, Call& call);
  absl::Status Greet(const v1::Hello& hello, v1::Reply& reply) const;
  absl::Status Keep(const absl::StatusOr<std::shared_ptr<Segment>>& segment, v1::Reply& reply);
  absl::Status Write(const v1::WriteSegment& request);
  absl::Status Read(const v1::Region& region, v1::Reply& reply);
  absl::Status CheckChunk(size_t bytes) const;

  // Makes a request known to Follow.
  std::shared_ptr<Progress> Track(uint64_t id);
  absl::Status Follow(const v1::Follow& request, v1::Reply& reply);

  template <class Message, class... More>
  absl::Status Compute(const Message& message, Call& call, More... more);

  void Answer(const Receipt& receipt, v1::Reply reply, const absl::Status& status,
              const Times& times = {});

  Service& service_;
  const size_t max_chunk_bytes_;
  const Send send_;
  Pinner pinner_ = service_.NewPinner();
  Resources resources_;
  Share share_;
  const uint64_t number_ = service_.statistics().Open([this] { return resources_.footprint(); });
  std::multimap<uint64_t, std::weak_ptr<Progress>> long_requests_;  // By their ids.

  std::mutex mutex_;
  std::condition_variable answered_;
  int unanswered_ = 0;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SESSION_H_
