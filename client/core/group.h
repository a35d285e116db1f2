#ifndef RANKMUX_CLIENT_CORE_GROUP_H_
#define RANKMUX_CLIENT_CORE_GROUP_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "client/core/connection.h"

namespace rankmux::client {

// Owns a handle that a restart of the daemon loses.
class ScopedHandle {
 public:
  ScopedHandle(rankmux_client& client, uint64_t handle) : client_(client), handle_(handle) {}
  ~ScopedHandle();
  ScopedHandle(const ScopedHandle&) = delete;
  ScopedHandle& operator=(const ScopedHandle&) = delete;

  uint64_t get() const { return handle_; }

 private:
  rankmux_client& client_;
  const uint64_t handle_;
};

// A request that is under way. It must be awaited.
class PendingCall {
 public:
  PendingCall(rankmux_client& client, Message message);

  rankmux_client& client() const { return *client_; }
  Reply Await();

 private:
  rankmux_client* client_;
  Message message_;
  SharedChannel channel_;
  uint64_t id_ = 0;
};

// A client's place in a group; see proto/groups.proto. Failures are thrown. The client must share
// memory with its daemon, and outlive this object.
class Group {
 public:
  // Creates a group as its leader, or joins the one whose grant is `token`. `memory` is the heap
  // that this member's operands lie in, and may be another client's.
  Group(rankmux_client& client, Heap& memory, uint64_t token = 0);

  uint64_t token() const { return token_; }
  rankmux_client& client() const { return client_; }

  // The region by which the leader's requests name these bytes of `memory`.
  Region Locate(std::span<const std::byte> bytes) const;

  // The same for `count` doubles of one of this client's arrays.
  Region Locate(uint64_t array, size_t first, size_t count) const {
    return {array, first * sizeof(double), count * sizeof(double), member_, /*is_array=*/1};
  }

  // Sends a request and waits for it. The leader's may name the regions of all members. After a
  // restart of the daemon it fails with RANKMUX_DATA_LOST and is not computed again, so its outputs
  // may overlap its inputs.
  Reply Call(Message& message) const;
  PendingCall Submit(Message message) const;

  // The same for a request that makes an object. Returns its handle, which a restart loses.
  uint64_t Create(Message& message) const;

 private:
  uint64_t Enter();

  rankmux_client& client_;
  Heap& memory_;
  uint64_t token_;
  uint32_t member_ = 0;
  const ScopedHandle handle_{client_, Enter()};
};

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CORE_GROUP_H_
