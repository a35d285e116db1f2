// A handler turns a request into a reply or a job, on the session's thread. It validates there what
// it can, so that a large request does not hold up a worker. What depends on the contents or the
// length of an array is validated when the job runs.

#ifndef RANKMUX_SERVER_SESSION_HANDLER_H_
#define RANKMUX_SERVER_SESSION_HANDLER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <variant>

#include "absl/status/statusor.h"
#include "base/registry.h"
#include "base/status.h"
#include "proto/rankmux.pb.h"
#include "server/session/handle_table.h"
#include "server/session/progress.h"
#include "server/session/request_job.h"
#include "server/session/service.h"

namespace rankmux::server {

// What a handler may use. The service and the handles outlive any job that it returns.
struct RequestContext {
  Service& service;
  HandleTable& handles;
  ProgressTable& progress;
  uint64_t request_id;
  uint64_t group;  // The handle that the request names, or zero.
};

using ReplyOrJob = absl::StatusOr<std::variant<v1::Reply, std::unique_ptr<RequestJob>>>;

// Adds a new object to the session, and makes the reply that carries its handle.
inline absl::StatusOr<v1::Reply> ReplyWithHandle(HandleTable& handles,
                                                 const std::shared_ptr<SessionObject>& object) {
  ASSIGN_OR_RETURN(const uint64_t handle, handles.Add(object));
  v1::Reply reply;
  reply.set_handle(handle);
  return reply;
}

struct Handler {
  std::string_view kind;  // Of the engine that it needs. Empty if every back end can serve it.
  std::function<ReplyOrJob(const google::protobuf::Message&, const RequestContext&)> handle;
};

// Registers the handlers of one kind of work, each for the message type of its first argument:
//
//   const Handlers kHandlers(grid::Engine::kKind, CreateTaskList, Collocate, Integrate);
class Handlers {
 public:
  template <class... Message>
  explicit Handlers(std::string_view kind,
                    ReplyOrJob (*... handle)(const Message&, const RequestContext&)) {
    (Add(kind, handle), ...);
  }

  // Null if there is none for this type of message.
  static const Handler* For(const google::protobuf::Message& message) {
    return Registration<Handler>::Find(message.GetDescriptor()->name());
  }

 private:
  template <class Message>
  static void Add(std::string_view kind,
                  ReplyOrJob (*handle)(const Message&, const RequestContext&)) {
    const Registration<Handler> entry(
        Message::descriptor()->name(),
        {kind, [handle](const google::protobuf::Message& message, const RequestContext& context) {
           return handle(static_cast<const Message&>(message), context);
         }});
  }
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SESSION_HANDLER_H_
