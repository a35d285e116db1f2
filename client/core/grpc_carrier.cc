#include <fcntl.h>

#include <atomic>
#include <deque>
#include <filesystem>
#include <thread>
#include <utility>

#include "base/mutex.h"
#include "base/sleep.h"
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

// A gRPC stream cannot be polled, so one thread reads it into a queue. Another watches the daemon,
// and ends a write or a wait by cancelling the stream.
class GrpcCarrier final : public Carrier {
 public:
  GrpcCarrier(FileDescriptor socket, std::unique_ptr<DaemonWatch> watch)
      : watch_(std::move(watch)),
        stub_(v1::Rankmux::NewStub(ChannelOn(std::move(socket)))),
        watcher_([this](const std::stop_token& stop) { Watch(stop); }) {
    ++unanswered_;  // Opening the stream waits for the daemon too.
    stream_ = stub_->Session(&context_);
    --unanswered_;
    reader_ = std::thread([this] { ReadAll(); });
  }

  ~GrpcCarrier() override {
    context_.TryCancel();
    reader_.join();
    stream_->Finish();
  }

  void Send(std::string_view bytes, int /*attached*/) override {
    v1::Request request;
    ++unanswered_;
    if (!request.ParseFromString(bytes) || !stream_->Write(request)) Fail();
  }

  std::optional<std::string> Receive(bool wait) override {
    const MutexLock lock(mutex_);
    while (wait && !ended_ && replies_.empty()) changed_.Wait(mutex_);
    if (replies_.empty() && ended_) Fail();
    if (replies_.empty()) return std::nullopt;
    std::string reply = std::move(replies_.front());
    replies_.pop_front();
    return reply;
  }

 private:
  [[noreturn]] void Fail() const {
    watch_->CheckNotGivenUp();
    throw DaemonGone();
  }

  void Watch(const std::stop_token& stop) try {
    while (SleepUnlessStopped(stop, DaemonWatch::kInterval)) {
      if (unanswered_ > 0) watch_->Check();
    }
  } catch (const DaemonGone&) {
    context_.TryCancel();
  }

  void ReadAll() {
    for (bool more = true; more;) {
      v1::Reply reply;
      more = stream_->Read(&reply);
      const MutexLock lock(mutex_);
      if (more) --unanswered_;
      if (more) replies_.push_back(reply.SerializeAsString());
      ended_ = !more;
      changed_.NotifyAll();
    }
  }

  const std::unique_ptr<DaemonWatch> watch_;
  std::atomic<int> unanswered_ = 0;
  const std::unique_ptr<v1::Rankmux::Stub> stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::Request, v1::Reply>> stream_;
  Mutex mutex_;
  ConditionVariable changed_;
  std::deque<std::string> replies_ ABSL_GUARDED_BY(mutex_);
  bool ended_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread reader_;
  std::jthread watcher_;
};

constexpr Transport kGrpc = {.shares_memory = false, .open = OpenCarrier<GrpcCarrier>};

}  // namespace

GrpcDaemon DialGrpc(const char* directory, const char* devices) {
  Endpoint endpoint({directory, devices}, kGrpc.shares_memory);
  auto channel = ChannelOn(endpoint.Dial());
  std::error_code gone;
  // The endpoint's path may be an alias. The socket's real folder has the device's id.
  const auto folder =
      std::filesystem::canonical(std::filesystem::path(endpoint.path()) / node::kGrpcSocket, gone)
          .parent_path();
  return {std::move(channel), folder,
          "unix:" + node::ShortPathOf(endpoint.path(), node::kGrpcSocket, endpoint.daemon())};
}

}  // namespace rankmux::client

rankmux_status rankmux_connect_grpc(const char* directory, rankmux_client** client) {
  return rankmux::client::Open({directory}, rankmux::client::kGrpc, client);
}
