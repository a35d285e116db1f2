#include "server/front_ends/grpc_front_end.h"

#include <fcntl.h>

#include <chrono>
#include <deque>
#include <optional>
#include <thread>
#include <utility>

#include "base/mutex.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/grpcpp.h"
#include "grpcpp/passive_listener.h"
#include "proto/rankmux.grpc.pb.h"
#include "proto/wire.h"
#include "server/front_ends/acceptor.h"
#include "server/session/session.h"
#include "spdlog/spdlog.h"

namespace rankmux::server {
namespace {

using Stream = grpc::ServerReaderWriter<v1::Reply, v1::Request>;

// Writes replies on a thread of its own, since a write blocks while the client does not read.
class Outbox {
 public:
  explicit Outbox(Stream& stream)
      : writer_([this, &stream] {
          while (const std::optional<v1::Reply> reply = Take()) stream.Write(*reply);
        }) {}

  // Writes the remaining replies first.
  ~Outbox() {
    const MutexLock lock(mutex_);
    closed_ = true;
    changed_.NotifyAll();
  }

  void Add(v1::Reply reply) {
    const MutexLock lock(mutex_);
    replies_.push_back(std::move(reply));
    changed_.NotifyAll();
  }

  void WaitForRoom() {
    const MutexLock lock(mutex_);
    while (replies_.size() >= wire::kMaxInFlight) changed_.Wait(mutex_);
  }

 private:
  // Waits for a reply. Empty once the outbox is closed and has none left.
  std::optional<v1::Reply> Take() {
    const MutexLock lock(mutex_);
    while (replies_.empty() && !closed_) changed_.Wait(mutex_);
    if (replies_.empty()) return std::nullopt;
    v1::Reply reply = std::move(replies_.front());
    replies_.pop_front();
    changed_.NotifyAll();
    return reply;
  }

  Mutex mutex_;
  ConditionVariable changed_;
  std::deque<v1::Reply> replies_ ABSL_GUARDED_BY(mutex_);
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread writer_;
};

class Methods final : public v1::Rankmux::Service {
 public:
  explicit Methods(server::Service& service) : service_(service) {}

  grpc::Status Session(grpc::ServerContext* context, Stream* stream) override {
    Outbox outbox(*stream);
    server::Session session(service_, wire::kMaxChunkBytes,
                            [&](v1::Reply reply) { outbox.Add(std::move(reply)); });
    for (v1::Request request; stream->Read(&request); outbox.WaitForRoom()) {
      session.Handle(request, FileDescriptor());
    }
    // A client that has only stopped writing still wants its replies.
    session.Drain([&] { return context->IsCancelled(); });
    return grpc::Status::OK;
  }

  grpc::Status Status(grpc::ServerContext* /*context*/, const v1::StatusRequest* /*request*/,
                      v1::StatusReply* reply) override {
    if (service_.scheduler().device_lost()) return {grpc::UNAVAILABLE, "the device is lost"};
    *reply = service_.Status();
    return grpc::Status::OK;
  }

  grpc::Status Ceilings(grpc::ServerContext* /*context*/, const v1::CeilingsRequest* /*request*/,
                        v1::CeilingsReply* reply) override {
    const auto sharing = service_.residency().ShareDevice();
    const auto ceilings = service_.backend().MeasureCeilings();
    if (!ceilings.ok()) {
      return {static_cast<grpc::StatusCode>(ceilings.status().code()),
              std::string(ceilings.status().message())};
    }
    reply->set_fmas_per_second(ceilings->fmas_per_second);
    reply->set_bus_bytes_per_second(ceilings->bus_bytes_per_second);
    reply->set_matrix_fmas_per_second(ceilings->matrix_fmas_per_second);
    reply->set_memory_bytes_per_second(ceilings->memory_bytes_per_second);
    return grpc::Status::OK;
  }

 private:
  server::Service& service_;
};

}  // namespace

struct GrpcFrontEnd::State {
  explicit State(Service& service) : methods(service) {}

  Methods methods;
  std::unique_ptr<grpc::Server> server;
  std::unique_ptr<grpc::experimental::PassiveListener> listener;
  std::optional<Acceptor> acceptor;
};

// gRPC is handed accepted connections, because it would not check the peer's user itself.
GrpcFrontEnd::GrpcFrontEnd(Service& service, Listener listener)
    : state_(std::make_unique<State>(service)) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.RegisterService(&state_->methods);
  builder.experimental().AddPassiveListener(grpc::InsecureServerCredentials(), state_->listener);
  state_->server = builder.BuildAndStart();

  state_->acceptor.emplace(
      std::move(listener), Acceptor::Callbacks{[this](FileDescriptor& connection) {
        fcntl(connection.get(), F_SETFL, O_NONBLOCK);
        const absl::Status status = state_->listener->AcceptConnectedFd(connection.Release());
        if (!status.ok()) spdlog::warn("gRPC refused a connection: {}", status.message());
      }});
}

void GrpcFrontEnd::ReportUnhealthy() const { state_->server->GetHealthCheckService()->Shutdown(); }

GrpcFrontEnd::~GrpcFrontEnd() {
  state_->acceptor.reset();
  state_->server->Shutdown(std::chrono::system_clock::now());
}

}  // namespace rankmux::server
