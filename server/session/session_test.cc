// Requests that the client library would never send.

#include "server/session/session.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <memory>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proto/version.h"
#include "proto/wire.h"
#include "server/session/handle_table.h"
#include "server/session/test_client.h"

namespace rankmux::server {
namespace {

using absl::StatusCode;
using absl::StrFormat;

// None of these requests may get as far as an engine.
class IdleBackend final : public Backend {
 public:
  std::string device_name() const override { return "idle"; }
  std::vector<std::string> kinds() const override { return {"grid"}; }
  Worker NewWorker() override { return {}; }
  std::shared_ptr<void> Pin(std::span<std::byte> memory) override {
    pinned += memory.size();
    return {memory.data(), [this, memory](void*) { pinned -= memory.size(); }};
  }
  absl::StatusOr<Ceilings> MeasureCeilings() override { return Ceilings(); }

  size_t pinned = 0;
};

FileDescriptor Memfd(int64_t bytes, int seals) {
  FileDescriptor memfd(memfd_create("test", MFD_ALLOW_SEALING));
  EXPECT_EQ(ftruncate(memfd.get(), bytes), 0);
  EXPECT_EQ(fcntl(memfd.get(), F_ADD_SEALS, seals), 0);
  return memfd;
}

constexpr char kEmptyList[] = R"(create_task_list { levels {
    npts_global: [2, 1, 1] npts_local: [2, 1, 1] shift_local: [0, 0, 0] border_width: [0, 0, 0]
    dh: [1, 0, 0, 0, 1, 0, 0, 0, 1] dh_inv: [1, 0, 0, 0, 1, 0, 0, 0, 1] } })";

class SessionTest : public testing::Test {
 protected:
  static std::string Collocate(uint64_t list, uint64_t segment, uint64_t offset, uint64_t bytes) {
    return StrFormat(
        "collocate { task_list: %d func: 100 grids { segment: %d offset: %d bytes: %d } }", list,
        segment, offset, bytes);
  }

  IdleBackend backend_;
  Service service_{"idle", backend_, {}};
  TestClient client_{service_};
};

TEST_F(SessionTest, RefusesANewerClientWithBothVersions) {
  EXPECT_EQ(client_.Ask("hello { protocol_version: 1 }").daemon().version(), wire::kVersion);
  EXPECT_THAT(client_.Ask(R"(hello { protocol_version: 9 version: "7.1.0" })"),
              IsRefused(StatusCode::kFailedPrecondition,
                        absl::StrFormat("rankmux 7.1.0 with protocol 9, and the daemon is rankmux "
                                        "%s with protocol %d",
                                        wire::kVersion, wire::kProtocolVersion)));
  EXPECT_THAT(client_.Ask(""), IsRefused(StatusCode::kUnimplemented, "no kind"));
}

TEST_F(SessionTest, TheHandshakeListsTheKindsAndOthersAreUnimplemented) {
  EXPECT_THAT(client_.Ask("hello {}").daemon().kinds(), testing::ElementsAre("grid"));
  EXPECT_THAT(client_.Ask("multiply {}"),
              IsRefused(StatusCode::kUnimplemented,
                        "multiply is multiply work, and the idle back end has only: grid"));
  EXPECT_THAT(client_.Ask("create_tensors { no: 1 nv: 1 }"),
              IsRefused(StatusCode::kUnimplemented, "create_tensors is triples work"));
  EXPECT_EQ(client_.Ask("ping {}").code(), 0);
}

TEST_F(SessionTest, EveryRequestOfTheProtocolIsKnown) {
  const auto* kinds = v1::Request::descriptor()->FindOneofByName("kind");
  for (int i = 0; i < kinds->field_count(); ++i) {
    const std::string name(kinds->field(i)->name());
    EXPECT_THAT(client_.Ask(name + " {}"),
                testing::Not(IsRefused(StatusCode::kUnimplemented, "no kind")))
        << name;
  }
}

TEST_F(SessionTest, AttachesOnlySealedSegmentsThatAreLongEnough) {
  const std::string attach = "attach_segment { bytes: 4096 }";
  const auto invalid = StatusCode::kInvalidArgument;
  EXPECT_THAT(client_.Ask(attach), IsRefused(invalid, "no file descriptor"));
  EXPECT_THAT(client_.Ask(attach, Memfd(4096, F_SEAL_GROW)), IsRefused(invalid, "F_SEAL_SHRINK"));
  EXPECT_THAT(client_.Ask(attach, Memfd(4095, F_SEAL_SHRINK)), IsRefused(invalid, "holds 4095"));
  EXPECT_NE(client_.Make(attach, Memfd(4096, F_SEAL_SHRINK)), 0);
  EXPECT_THAT(client_.Ask(StrFormat("create_segment { bytes: %d }", UINT64_MAX)),
              IsRefused(invalid, "memory of this node"));
}

TEST_F(SessionTest, ChunksGoInAndOutOfASegment) {
  const uint64_t segment = client_.Make("create_segment { bytes: 100 }");
  const auto write = [&](int offset) {
    return client_.Ask(
        StrFormat("write_segment { segment: %d offset: %d data: 'abc' }", segment, offset));
  };
  const auto read = [&](int offset, int bytes) {
    return client_.Ask(StrFormat("read_segment { region { segment: %d offset: %d bytes: %d } }",
                                 segment, offset, bytes));
  };
  EXPECT_EQ(write(97).code(), 0);
  EXPECT_THAT(write(98), IsRefused(StatusCode::kInvalidArgument, "exceed their segment"));
  EXPECT_EQ(read(96, 4).data(), std::string("\0abc", 4));
  EXPECT_THAT(read(0, 65), IsRefused(StatusCode::kInvalidArgument, "the limit is 64"));
}

TEST_F(SessionTest, RegionsMustLieInTheirSegment) {
  const uint64_t list = client_.Make(kEmptyList);
  const uint64_t segment = client_.Make("create_segment { bytes: 64 }");
  const auto refused = [](const char* why) { return IsRefused(StatusCode::kInvalidArgument, why); };
  EXPECT_EQ(client_.Ask(Collocate(list, segment, 48, 16)).code(), 0);
  EXPECT_THAT(client_.Ask(Collocate(list, segment, 56, 16)), refused("grids: 16 bytes at offset"));
  EXPECT_THAT(client_.Ask(Collocate(list, segment, -8ULL, 16)), refused("exceed"));
  EXPECT_THAT(client_.Ask(Collocate(list, segment, 8, -8ULL)), refused("exceed"));
  EXPECT_THAT(client_.Ask(Collocate(list, segment, 4, 16)), refused("aligned"));
  EXPECT_THAT(client_.Ask(Collocate(list, segment, 0, 8)), refused("grids[0] holds 1 doubles"));
  EXPECT_THAT(client_.Ask("create_task_list { levels { dh: 1 } }"), refused("9 in dh"));
  EXPECT_EQ(service_.Status().launches(), 0);
}

TEST_F(SessionTest, HandlesBelongToOneSessionAndOneKind) {
  const uint64_t list = client_.Make(kEmptyList);
  const uint64_t segment = client_.Make("create_segment { bytes: 64 }");
  const auto stale = [](const char* field) { return IsRefused(StatusCode::kNotFound, field); };
  TestClient other(service_);
  EXPECT_THAT(other.Ask(Collocate(list, segment, 0, 16)), stale("task_list: handle"));
  EXPECT_THAT(other.Ask(Collocate(other.Make(kEmptyList), segment, 0, 16)), stale("grids: handle"));
  EXPECT_THAT(client_.Ask(Collocate(segment, segment, 0, 16)), stale("task_list: handle"));

  const std::string release = StrFormat("release { handle: %d }", list);
  EXPECT_THAT(other.Ask(release), stale("release: handle"));
  EXPECT_EQ(client_.Ask(release).code(), 0);
  EXPECT_THAT(client_.Ask(Collocate(list, segment, 0, 16)), stale("task_list: handle"));
}

TEST_F(SessionTest, AnEarlierHandleCanStandForANewObjectOrALostOne) {
  const uint64_t list = client_.Make(kEmptyList);
  const uint64_t segment = client_.Make("create_segment { bytes: 64 }");
  const auto restore = [&](uint64_t earlier, uint64_t handle) {
    return client_.Ask(StrFormat("restore { earlier: %d handle: %d }", earlier, handle));
  };
  EXPECT_THAT(restore(segment, list), IsRefused(StatusCode::kInvalidArgument, "in use"));
  EXPECT_EQ(restore(1, list).code(), 0);
  EXPECT_THAT(restore(2, list), IsRefused(StatusCode::kNotFound, "stale"));
  EXPECT_EQ(restore(2, 0).code(), 0);
  EXPECT_EQ(client_.Ask(Collocate(1, segment, 0, 16)).code(), 0);
  EXPECT_THAT(client_.Ask(Collocate(2, segment, 0, 16)), IsRefused(StatusCode::kDataLoss, "lost"));
}

TEST_F(SessionTest, AGrantEndsWithTheLastHandleThoughAJobKeepsTheObject) {
  const auto kept = std::make_shared<SessionObject>();
  const uint64_t grant = service_.grants().For(kept);
  HandleTable first(service_);
  const uint64_t handle = first.Add(kept).value();
  {
    HandleTable second(service_);
    ASSERT_TRUE(second.Add(kept).ok());
    ASSERT_TRUE(first.Release(handle).ok());
    EXPECT_EQ(service_.grants().Open<SessionObject>(grant), kept);
  }
  EXPECT_EQ(service_.grants().Open<SessionObject>(grant), nullptr);
}

TEST_F(SessionTest, PinsUpToALimitForEachSession) {
  Service tight("idle", backend_, {}, 100);
  TestClient first(tight), second(tight);
  const std::string create = "create_segment { bytes: 60 }";
  const uint64_t segment = first.Make(create);
  first.Make(create);
  EXPECT_EQ(backend_.pinned, 60);
  second.Make(create);
  EXPECT_EQ(backend_.pinned, 120);
  first.Make(StrFormat("release { handle: %d }", segment));
  first.Make("create_segment { bytes: 100 }");
  EXPECT_EQ(backend_.pinned, 160);
}

TEST_F(SessionTest, ASegmentThatTheNodeCannotBackIsRefused) {
  const int64_t all = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const auto refused = IsRefused(StatusCode::kResourceExhausted, "bytes of host memory");
  EXPECT_THAT(client_.Ask(StrFormat("create_segment { bytes: %d }", all)), refused);
  EXPECT_THAT(
      client_.Ask(StrFormat("attach_segment { bytes: %d }", all), Memfd(all, F_SEAL_SHRINK)),
      refused);
}

TEST_F(SessionTest, HandlesAreLimited) {
  for (size_t i = 0; i < HandleTable::kMaxHandles; ++i) client_.Make("create_segment { bytes: 1 }");
  EXPECT_THAT(client_.Ask(kEmptyList), IsRefused(StatusCode::kResourceExhausted, "holds 4096"));
}

}  // namespace
}  // namespace rankmux::server
