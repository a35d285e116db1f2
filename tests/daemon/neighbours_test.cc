// Ranks that die, stall, flood, scribble or fork, beside one that must not notice.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <random>

#include "node/sockets.h"
#include "proto/wire.h"
#include "rankmux/client.h"
#include "tests/support/client_errors.h"
#include "tests/support/fork.h"
#include "tests/support/installation.h"
#include "tests/support/sanitizer.h"
#include "tools/workloads/grid.h"

namespace rankmux::testing {
namespace {

namespace fs = std::filesystem;

using tools::Doubles;

// Collocates the first call of a capture.
struct GridRank {
  GridRank(const RunningDaemon& daemon, const tools::GridCapture& capture)
      : client(Client::Connect(daemon.directory())), list(tools::CreateTaskList(client, capture)) {
    args.pab = capture.arrays.at("collocate.0.pab");
    for (const rankmux_level& level : capture.levels)
      args.grids.emplace_back(grids.emplace_back(tools::PointsOf(level)));
  }

  std::vector<Doubles> Collocate() {
    for (Doubles& grid : grids) std::ranges::fill(grid, -1);
    list.Collocate(args);
    return grids;
  }

  Client client;
  TaskList list;
  std::vector<Doubles> grids;
  CollocateArgs args;
};

class NeighboursTest : public ::testing::Test {
 protected:
  void ExpectUndisturbed() { ASSERT_TRUE(steady_.Collocate() == expected_); }

  // Does some of every kind of work, with requests in flight nearly all the time.
  [[noreturn]] void BeBusy() const {
    while (true) {
      GridRank rank(daemon_, capture_);
      const Array a = rank.client.CreateArray(4096), c = rank.client.CreateArray(4096);
      const std::vector<rankmux_multiply_task> tasks(50, {32, 32, 32});
      const Request grid = rank.list.CollocateAsync(rank.args),
                    product = c.MultiplyAsync(1, a, a, tasks);
      rank.client.CreateTensors({.no = 3, .nv = 9}).Write(RANKMUX_EI, Doubles(3));
    }
  }

  FileDescriptor BareSocket() const {
    return node::Connect(fs::directory_iterator(daemon_.directory())->path(), node::kShmSocket,
                         SOCK_SEQPACKET);
  }

  fs::path Proc(const char* name) {
    return fs::path("/proc") / std::to_string(daemon_.process().pid()) / name;
  }

  // Sessions, descriptors, mapped segments and device memory.
  std::array<int64_t, 4> Holdings() {
    const nlohmann::json status = daemon_.Status();
    return {std::ssize(status["ranks"]), std::distance(fs::directory_iterator(Proc("fd")), {}),
            Occurrences(ReadFile(Proc("maps")), "memfd:rankmux"), status["device_bytes"]};
  }

  bool ReturnsTo(const std::array<int64_t, 4>& baseline) {
    return Eventually([&] { return std::ranges::equal(Holdings(), baseline, std::less_equal()); });
  }

  int64_t PrivateKilobytes() {
    const std::string status = ReadFile(Proc("status"));
    return std::stol(status.substr(status.find("RssAnon:") + 8));
  }

  RunningDaemon daemon_;
  const tools::GridCapture capture_ = tools::ReadGridCapture(SmallCapture("tiny_cell_triclinic"));
  GridRank steady_{daemon_, capture_};
  const std::vector<Doubles> expected_ = steady_.Collocate();
  std::mt19937 random_{1};
};

TEST_F(NeighboursTest, AThousandRanksAreKilledAtAnyStageAndNothingGrows) {
  const auto baseline = Holdings();
  int64_t warm_kilobytes = 0;
  // ASan is many times slower, and holds on to freed memory.
  for (int cycle = 0; cycle < (kSanitized ? 100 : 1000); ++cycle) {
    const Fork doomed([&]() -> int { BeBusy(); });
    usleep(random_() % (250 << cycle % 8));
    Request meanwhile = steady_.list.CollocateAsync(steady_.args);
    doomed.Signal(SIGKILL);
    meanwhile.Wait();
    ASSERT_TRUE(steady_.grids == expected_);
    std::ranges::fill(steady_.grids[0], -1);
    if (cycle == 300) warm_kilobytes = PrivateKilobytes();
  }
  EXPECT_TRUE(ReturnsTo(baseline));
  if (kSanitized) return;
  EXPECT_LT(PrivateKilobytes() - warm_kilobytes, 16 << 10);

  const nlohmann::json usage = daemon_.Status()["usage"];
  EXPECT_GT(usage["multiply"]["calls"], 0) << "no rank got far";
  EXPECT_GT(usage["hello"]["calls"], usage["create_tensors"]["calls"]) << "no rank died early";
}

TEST_F(NeighboursTest, RanksAreKilledOverGrpcToo) {
  const auto baseline = Holdings();
  for (int cycle = 0; cycle < 10; ++cycle) {
    const Process doomed({Installed("bin/rankmux"), "bench", "triples", "--transport", "grpc",
                          "--sizes", "8x60", "--seconds", "1000"},
                         daemon_.environment());
    usleep(random_() % 300'000);
    ExpectUndisturbed();
  }
  EXPECT_TRUE(ReturnsTo(baseline));
}

TEST_F(NeighboursTest, AStoppedRankHoldsNobodyUp) {
  const Fork stalled([&]() -> int { BeBusy(); });
  for (int i = 0; i < 30; ++i) {
    stalled.Signal(SIGCONT);
    usleep(random_() % 20'000);
    stalled.Signal(SIGSTOP);
    ExpectUndisturbed();
  }
}

TEST_F(NeighboursTest, ARankThatFloodsAndNeverReadsLosesOnlyItsOwnSession) {
  const auto baseline = Holdings();
  const FileDescriptor socket = BareSocket();
  ASSERT_TRUE(socket.valid());
  const std::string create_array = "\x62\x02\x08\x01";
  int sent = 0;
  for (; sent < 1'000'000 && wire::SendPacket(socket, create_array, -1, 0); ++sent) {
    if (sent % 100 == 0) ExpectUndisturbed();
  }
  EXPECT_GT(sent, wire::kMaxInFlight);
  EXPECT_LT(sent, 1'000'000);
  EXPECT_TRUE(ReturnsTo(baseline));
}

TEST_F(NeighboursTest, ARanksBacklogDelaysOnlyItself) {
  const RunningDaemon slow({"--backend", "reference"});
  GridRank modest(slow, capture_);
  const Client greedy = Client::Connect(slow.directory());
  const Array a = greedy.CreateArray(1 << 16), c = greedy.CreateArray(1 << 16);
  const std::vector<rankmux_multiply_task> tasks(2, {256, 256, 256});
  std::vector<Request> backlog;
  while (backlog.size() < 60) backlog.push_back(c.MultiplyAsync(1, a, a, tasks));
  modest.Collocate();
  EXPECT_FALSE(backlog.back().Ready());
}

TEST_F(NeighboursTest, ASegmentThatCouldFaultIsRefused) {
  const FileDescriptor socket = BareSocket();
  const auto offer = [&](int64_t bytes, int seals) {
    const FileDescriptor memfd(memfd_create("test", MFD_ALLOW_SEALING));
    EXPECT_TRUE(ftruncate(memfd.get(), bytes) == 0 && fcntl(memfd.get(), F_ADD_SEALS, seals) == 0);
    const std::string attach_4096_bytes = "\x2a\x03\x08\x80\x20";
    EXPECT_TRUE(wire::SendPacket(socket, attach_4096_bytes, memfd.get(), 0));
    std::array<char, 1024> reply = {};
    const auto packet = wire::ReceivePacket(socket, reply, 0);
    return std::string(packet ? packet->bytes : "");
  };
  EXPECT_THAT(offer(4096, F_SEAL_GROW), HasSubstr("not a memfd sealed with F_SEAL_SHRINK"));
  EXPECT_THAT(offer(100, F_SEAL_SHRINK), HasSubstr("the memfd holds 100"));
  ExpectUndisturbed();
}

TEST_F(NeighboursTest, DescriptorsThatChangeDuringACallHarmNoOneElse) {
  const Client client = Client::Connect(daemon_.directory());
  const Doubles ones(4096, 1);
  const Array a = client.CreateArray(4096), c = client.CreateArray(4096),
              others = steady_.client.CreateArray(4096);
  a.Write(ones);
  others.Write(ones);
  const auto products = client.Allocate<rankmux_multiply_task>(2000);
  const auto tasks = client.Allocate<rankmux_task>(capture_.tasks.size());
  std::ranges::fill(products, rankmux_multiply_task{8, 8, 8});
  std::ranges::copy(capture_.tasks, tasks.begin());
  const Fork scribbler([&]() -> int {
    for (std::minstd_rand random;;) {
      volatile int64_t& offset = products[random() % products.size()].offset_c;
      volatile int32_t& block = tasks[random() % tasks.size()].block;
      const int32_t sound = block;
      offset = static_cast<int64_t>(random());
      block = static_cast<int32_t>(random());
      offset = 0;
      block = sound;
    }
  });
  for (int i = 0; i < 100; ++i) {
    for (const std::function<void()>& call : std::array<std::function<void()>, 2>{
             [&] { c.Multiply(1, a, a, products); },
             [&] {
               tools::CreateTaskList(client, capture_, tasks.data()).Collocate(steady_.args);
             }}) {
      try {
        call();
      } catch (const Error& error) {
        ASSERT_EQ(error.status(), RANKMUX_INVALID_ARGUMENT) << error.what();
      }
    }
  }
  Doubles values(4096);
  others.Read(values);
  EXPECT_EQ(values, ones);
  ExpectUndisturbed();
}

TEST_F(NeighboursTest, AForkedChildCannotDisturbItsParentsSession) {
  Fork child([&] {
    const bool refused = rankmux_ping(steady_.client.get()) == RANKMUX_FAILED_PRECONDITION;
    rankmux_task_list_free(steady_.client.get(), steady_.list.handle());
    rankmux_disconnect(steady_.client.get());
    return refused && GridRank(daemon_, capture_).Collocate() == expected_ ? 0 : 1;
  });
  EXPECT_EQ(child.Wait(), 0);
  EXPECT_EQ(std::system("exit 0"), 0);  // NOLINT(bugprone-command-processor): under test.
  ExpectUndisturbed();
}

TEST_F(NeighboursTest, AChildDoesNotKeepItsDeadParentsSessionOpen) {
  const auto baseline = Holdings();
  std::array<int, 2> ends = {};
  ASSERT_EQ(pipe(ends.data()), 0);
  const FileDescriptor reading(ends[0]), keeps_child_alive(ends[1]);
  Fork parent([&]() -> int {
    const GridRank rank(daemon_, capture_);
    close(ends[1]);
    char byte = 0;
    _exit(fork() == 0 ? static_cast<int>(read(ends[0], &byte, 1)) : 0);
  });
  EXPECT_EQ(parent.Wait(), 0);
  EXPECT_TRUE(ReturnsTo(baseline));
}

TEST_F(NeighboursTest, AHundredThousandBuffersUseAHandfulOfSegments) {
  std::vector<Buffer> buffers;
  while (buffers.size() < 100'000) buffers.push_back(steady_.client.Allocate(1 + random_() % 100));
  EXPECT_LE(Occurrences(ReadFile(Proc("maps")), "memfd:rankmux"), 6);
  EXPECT_THAT([&] { steady_.client.Allocate(size_t{1} << 50); },
              Fails(RANKMUX_RESOURCE_EXHAUSTED, "cannot allocate"));
  ExpectUndisturbed();
}

TEST_F(NeighboursTest, MemoryThatIsNotPinnedGivesTheSameBits) {
  const RunningDaemon unpinned({"--pinned-memory", "0"});
  EXPECT_TRUE(GridRank(unpinned, capture_).Collocate() == expected_);
}

TEST_F(NeighboursTest, TwoHundredAndFiftySixRanksAllGetRightAnswers) {
  EXPECT_THAT(daemon_.Rankmux({"replay", "--ranks", "256", SmallCapture("tiny_cell_triclinic")}),
              Succeeds());
  ExpectUndisturbed();
}

}  // namespace
}  // namespace rankmux::testing
