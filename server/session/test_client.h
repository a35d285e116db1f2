#ifndef RANKMUX_SERVER_SESSION_TEST_CLIENT_H_
#define RANKMUX_SERVER_SESSION_TEST_CLIENT_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "base/mutex.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"
#include "server/session/session.h"

namespace rankmux::server {

// For tests: a session that takes requests in protobuf's text format.
class TestClient {
 public:
  explicit TestClient(Service& service, size_t max_chunk_bytes = 64)
      : session_(service, max_chunk_bytes, [this](v1::Reply reply) {
          const MutexLock lock(mutex_);
          const uint64_t id = reply.id();
          replies_[id] = std::move(reply);
          replied_.NotifyAll();
        }) {}

  // Returns the request's id.
  uint64_t Send(const std::string& text, const FileDescriptor& attached = {}) {
    v1::Request request;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &request)) << text;
    request.set_id(++id_);
    session_.Handle(request, attached);
    return id_;
  }

  v1::Reply Await(uint64_t id) {
    const MutexLock lock(mutex_);
    while (!replies_.contains(id)) replied_.Wait(mutex_);
    return replies_.at(id);
  }

  v1::Reply Ask(const std::string& text, const FileDescriptor& attached = {}) {
    return Await(Send(text, attached));
  }

  // For a request that must succeed. Returns the handle of what it made.
  uint64_t Make(const std::string& text, const FileDescriptor& attached = {}) {
    const v1::Reply reply = Ask(text, attached);
    EXPECT_EQ(reply.code(), 0) << reply.message();
    return reply.handle();
  }

 private:
  Mutex mutex_;
  ConditionVariable replied_;
  std::map<uint64_t, v1::Reply> replies_ ABSL_GUARDED_BY(mutex_);
  uint64_t id_ = 0;
  Session session_;
};

MATCHER_P2(IsRefused, code, text, "") {
  *result_listener << "code " << arg.code() << ": " << arg.message();
  return arg.code() == static_cast<int>(code) && arg.message().find(text) != std::string::npos;
}

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SESSION_TEST_CLIENT_H_
