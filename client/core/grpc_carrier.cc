#include <fcntl.h>

#include <deque>
#include <filesystem>
#include <thread>
#include <utility>

#include "base/mutex.h"
#include "client/core/connection.h"
#include "client/core/grpc_channel.h"
#include "grpcpp/create_channel_posix.h"
#include "node/sockets.h"
#include "proto/rankmux.grpc.pb.h"
#include "rankmux/grpc.h"

namespace rankmux::client {
namespace {

std::shared_ptr<grpc::Channel> ChannelOn(FileDescriptor socket) {
  fcntl(socket.get(), F_SETFL, O_NONBLOCK);
  return grpc::CreateInsecureChannelFromFd("localhost", socket.Release());
}

// A gRPC stream cannot be polled, so a thread reads it into a queue.
class GrpcCarrier final : public Carrier {
 public:
  explicit GrpcCarrier(FileDescriptor socket)
      : stub_(v1::Rankmux::NewStub(ChannelOn(std::move(socket)))),
        stream_(stub_->Session(&context_)),
        reader_([this] { ReadAll(); }) {}

  ~GrpcCarrier() override {
    context_.TryCancel();
    reader_.join();
    stream_->Finish();
  }

  void Send(std::string_view bytes, int /*attached*/) override {
    v1::Request request;
    if (!request.ParseFromString(bytes) || !stream_->Write(request)) throw DaemonGone();
  }

  std::optional<std::string> Receive(bool wait) override {
    const MutexLock lock(mutex_);
    while (wait && !ended_ && replies_.empty()) changed_.Wait(mutex_);
    if (replies_.empty() && ended_) throw DaemonGone();
    if (replies_.empty()) return std::nullopt;
    std::string reply = std::move(replies_.front());
    replies_.pop_front();
    return reply;
  }

 private:
  void ReadAll() {
    for (bool more = true; more;) {
      v1::Reply reply;
      more = stream_->Read(&reply);
      const MutexLock lock(mutex_);
      if (more) replies_.push_back(reply.SerializeAsString());
      ended_ = !more;
      changed_.NotifyAll();
    }
  }

  const std::unique_ptr<v1::Rankmux::Stub> stub_;
  grpc::ClientContext context_;
  const std::unique_ptr<grpc::ClientReaderWriter<v1::Request, v1::Reply>> stream_;
  Mutex mutex_;
  ConditionVariable changed_;
  std::deque<std::string> replies_ ABSL_GUARDED_BY(mutex_);
  bool ended_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread reader_;
};

constexpr Transport kGrpc = {.shares_memory = false,
                             .open = [](FileDescriptor socket) -> std::unique_ptr<Carrier> {
                               return std::make_unique<GrpcCarrier>(std::move(socket));
                             }};

}  // namespace

GrpcDaemon DialGrpc(const char* directory) {
  Endpoint endpoint({directory}, kGrpc.shares_memory);
  auto channel = ChannelOn(endpoint.Dial());
  const auto socket = std::filesystem::absolute(endpoint.path()) / node::kGrpcSocket;
  return {std::move(channel), "unix:" + socket.string()};
}

}  // namespace rankmux::client

rankmux_status rankmux_connect_grpc(const char* directory, rankmux_client** client) {
  return rankmux::client::Open({directory}, rankmux::client::kGrpc, client);
}
