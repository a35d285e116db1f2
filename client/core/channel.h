#ifndef RANKMUX_CLIENT_CORE_CHANNEL_H_
#define RANKMUX_CLIENT_CORE_CHANNEL_H_

#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/mutex.h"
#include "client/core/carrier.h"
#include "proto/rankmux.upb.h"
#include "rankmux/error.h"

namespace rankmux::client {

// upb reports a lack of memory with null.
template <class T>
T* Allocated(T* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

// Owns the memory of upb messages.
class Arena {
 public:
  upb_Arena* get() const { return arena_.get(); }

 private:
  std::unique_ptr<upb_Arena, void (*)(upb_Arena*)> arena_{Allocated(upb_Arena_New()),
                                                          upb_Arena_Free};
};

// A request under construction.
struct Message {
  // Takes one of upb's rankmux_v1_Request_mutable_* functions.
  template <class Kind>
  Kind* As(Kind* (*kind)(rankmux_v1_Request*, upb_Arena*)) {
    return Allocated(kind(request, arena.get()));
  }

  Arena arena;
  rankmux_v1_Request* request = Allocated(rankmux_v1_Request_new(arena.get()));
};

struct Reply {
  const rankmux_v1_Reply* get() const { return message; }

  Arena arena;
  const rankmux_v1_Reply* message = nullptr;
};

// One connection. It matches replies to requests for many threads, without a thread of its own:
// whoever is waiting reads for everyone.
class Channel {
 public:
  explicit Channel(std::unique_ptr<Carrier> carrier) : carrier_(std::move(carrier)) {}

  // Returns the request's id, which must be awaited once.
  uint64_t Submit(Message& message, int attached = -1);

  // Whether Await would return or throw at once.
  bool Ready(uint64_t id);

  // Throws if the request has failed.
  Reply Await(uint64_t id);

  Reply Call(Message& message, int attached = -1) { return Await(Submit(message, attached)); }

 private:
  // Receives one reply, or waits for the thread that is receiving. Releases the mutex meanwhile.
  // False if the connection is broken, or if `wait` is false and nothing has come.
  bool ReceiveOne(bool wait) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::unique_ptr<Carrier> carrier_;
  Mutex mutex_;
  ConditionVariable received_;
  // By id, until they are awaited.
  std::unordered_map<uint64_t, Reply> replies_ ABSL_GUARDED_BY(mutex_);
  uint64_t last_id_ ABSL_GUARDED_BY(mutex_) = 0;
  int unanswered_ ABSL_GUARDED_BY(mutex_) = 0;
  bool receiving_ ABSL_GUARDED_BY(mutex_) = false;  // A thread is inside carrier_->Receive.
  std::optional<std::string> broken_ ABSL_GUARDED_BY(mutex_);  // Why no more replies can come.
};

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CORE_CHANNEL_H_
