// The requests that form a group.

#include <memory>

#include "server/groups/group.h"
#include "server/session/handler.h"

namespace rankmux::server {
namespace {

ReplyOrJob CreateGroup(const v1::CreateGroup& /*request*/, const RequestContext& context) {
  const auto group = std::make_shared<Group>();
  const uint64_t grant = context.service.grants().For(group);
  ASSIGN_OR_RETURN(v1::Reply reply, ReplyWithHandle(context.handles, group));
  reply.set_grant(grant);
  return reply;
}

ReplyOrJob JoinGroup(const v1::JoinGroup& request, const RequestContext& context) {
  const auto group = context.service.grants().Open<Group>(request.grant());
  if (group == nullptr) return Group::Ended();
  const auto find = [&handles = context.handles](std::string_view field,
                                                 uint64_t handle) -> Group::Found {
    return handles.Find<SessionObject>(field, handle);
  };
  ASSIGN_OR_RETURN(const auto membership, Group::Join(group, find));
  ASSIGN_OR_RETURN(v1::Reply reply, ReplyWithHandle(context.handles, membership));
  reply.set_member(membership->number());
  return reply;
}

const Handlers kHandlers({}, CreateGroup, JoinGroup);

}  // namespace
}  // namespace rankmux::server
