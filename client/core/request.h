#ifndef RANKMUX_CLIENT_CORE_REQUEST_H_
#define RANKMUX_CLIENT_CORE_REQUEST_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "client/core/connection.h"
#include "client/core/descriptor.h"

// One request with its bulk data. It takes each array to where the daemon can read it, and brings
// the outputs back: ordinary memory goes through the heap, and without shared memory the heap's
// contents travel in chunks.
struct rankmux_request {
 public:
  explicit rankmux_request(rankmux_client& client) : client_(client) {}
  ~rankmux_request();
  rankmux_request(const rankmux_request&) = delete;
  rankmux_request& operator=(const rankmux_request&) = delete;

  rankmux::client::Message& message() { return message_; }

  // Each fills in `region` of the message. `field` names the array in errors.
  template <class T>
  void Input(const char* field, const T* data, size_t count, rankmux_v1_Region* region) {
    inputs_.emplace_back(Place(field, const_cast<T*>(data), count, sizeof(T), region)).CopyIn();
  }
  template <class T>
  void Output(const char* field, T* data, size_t count, rankmux_v1_Region* region) {
    outputs_.push_back(Place(field, data, count, sizeof(T), region));
  }
  void Output(const char* field, const rankmux_output& output, rankmux_v1_Region* region) {
    Output(field, output.data, output.length, region);
  }

  // Declares that the request changes this object, so that a restart loses it from now on.
  void Changes(uint64_t handle) { client_.session.DropRestorer(handle); }

  // For an output that comes in the reply itself.
  void OnReply(std::function<void(const rankmux_v1_Reply*)> decode) { decode_ = std::move(decode); }

  void Submit();
  bool Ready();

  // Asks the daemon what fraction is done, and if `cancel` is set, to cancel the request.
  double Follow(bool cancel);

  // Sends the request again if the daemon is restarted meanwhile.
  rankmux::client::Reply Wait();

  // What becomes of an object when its daemon is restarted.
  enum class Recovery : uint8_t {
    kLost,
    kRemade,          // This request is sent again. The user must keep its inputs as they are.
    kRemadeFromCopy,  // This request is sent again, with a private copy of its inputs.
  };

  // Waits for a request that makes an object, and returns its handle.
  static uint64_t WaitForHandle(const std::shared_ptr<rankmux_request>& request, Recovery recovery);

 private:
  using Channel = rankmux::client::Channel;

  struct Array {
    void CopyIn() const;
    void CopyOut() const;

    std::span<std::byte> user;
    std::byte* in_heap = nullptr;  // A staging copy, or `user` itself if that lies in the heap.
    rankmux::client::Region region;
    rankmux_v1_Region* encoded = nullptr;
  };

  Array Place(const char* field, void* data, size_t count, size_t element_bytes,
              rankmux_v1_Region* region);
  void Stage(Array& array);

  // Makes the inputs independent of the user's memory. False if there is no room.
  bool CopyInputs() noexcept;

  // Uploads the inputs, submits the message, and returns its id.
  uint64_t SendOn(Channel& channel);
  void Upload(const Array& array, Channel& channel) const;
  void Download(const Array& array, Channel& channel) const;

  rankmux_client& client_;
  rankmux::client::Message message_;
  rankmux::client::SharedChannel channel_;  // The one that it was last sent on.
  uint64_t id_ = 0;
  std::vector<Array> inputs_, outputs_;
  std::function<void(const rankmux_v1_Reply*)> decode_;
  std::vector<std::byte*> staging_;
};

namespace rankmux::client {

using Recovery = rankmux_request::Recovery;

// Adds a reply to the first line of the run's summary. Wait does that by itself.
void CountServed(const Reply& reply);

// Sends the request that encode(request, its message of this kind) describes.
template <class Kind, class Encode>
std::unique_ptr<rankmux_request> Send(rankmux_client* client,
                                      Kind* (*kind)(rankmux_v1_Request*, upb_Arena*),
                                      Encode encode) {
  auto request = std::make_unique<rankmux_request>(NotNull("client", client));
  encode(*request, request->message().As(kind));
  request->Submit();
  return request;
}

// The same, and waits for it.
template <class Kind, class Encode>
Reply Call(rankmux_client* client, Kind* (*kind)(rankmux_v1_Request*, upb_Arena*), Encode encode) {
  return Send(client, kind, encode)->Wait();
}

// Sends the request that encode(*desc, request) makes.
template <class Desc, class Encode>
std::unique_ptr<rankmux_request> Submit(rankmux_client* client, const Desc* desc, Encode encode) {
  auto request = std::make_unique<rankmux_request>(NotNull("client", client));
  static_assert(kFirstSize<Desc> > 0);
  encode(Upgraded(&NotNull("desc", desc), kFirstSize<Desc>), *request);
  request->Submit();
  return request;
}

// The body of an asynchronous C function.
template <class Desc, class Encode>
rankmux_status SubmitInto(rankmux_client* client, const Desc* desc, Encode encode,
                          rankmux_request** request) {
  return Guarded([&] {
    NotNull("request", request) = nullptr;
    *request = Submit(client, desc, encode).release();
  });
}

}  // namespace rankmux::client

#endif  // RANKMUX_CLIENT_CORE_REQUEST_H_
