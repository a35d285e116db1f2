#ifndef RANKMUX_TESTS_SUPPORT_GRPC_STREAM_H_
#define RANKMUX_TESTS_SUPPORT_GRPC_STREAM_H_

#include <string>

#include "client/core/grpc_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/grpcpp.h"
#include "gtest/gtest.h"

namespace rankmux::testing {

// Replies of the health service.
inline constexpr char kServing[] = "\x08\x01", kNotServing[] = "\x08\x02";

// Sends one encoded message to a method of a standard service, and reads those that come back.
class GrpcStream {
 public:
  GrpcStream(const std::string& directory, const std::string& method, const std::string& request)
      : stub_(client::DialGrpc(directory.c_str()).channel),
        call_(stub_.PrepareCall(&context_, method, &queue_)) {
    call_->StartCall(this);
    Await();
    grpc::Slice bytes(request);
    call_->WriteLast(grpc::ByteBuffer(&bytes, 1), {}, this);
    Await();
  }

  std::string Read() {
    grpc::ByteBuffer reply;
    call_->Read(&reply, this);
    Await();
    grpc::Slice bytes;
    EXPECT_TRUE(reply.DumpToSingleSlice(&bytes).ok());
    return {bytes.begin(), bytes.end()};
  }

 private:
  void Await() {
    void* tag = nullptr;
    bool ok = false;
    EXPECT_TRUE(queue_.Next(&tag, &ok) && ok);
  }

  grpc::ClientContext context_;
  grpc::CompletionQueue queue_;
  grpc::GenericStub stub_;
  const std::unique_ptr<grpc::GenericClientAsyncReaderWriter> call_;
};

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_SUPPORT_GRPC_STREAM_H_
