// The shim's part in DBM's multiplications, with a mock of CP2K and a mock GPU.

#include <csignal>

#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

class DbmTest : public ::testing::Test {
 protected:
  std::unique_ptr<Process> Start(const Words& flags, const Words& environment,
                                 const Words& command = {"tests/mocks/mock_dbm"}) const {
    return node_.Start(Words{"run", "--cp2k"} + flags + Words{"--"} + command,
                       Words{"CUDA_VISIBLE_DEVICES=0"} + environment);
  }

  // The checksum must be that of the mock alone.
  static void ExpectRight(const Outcome& outcome, const Words& environment, int batches_on_cpu) {
    const std::string plain = Process({"tests/mocks/mock_dbm"}, environment).Wait().out;
    ASSERT_THAT(plain, ::testing::MatchesRegex("checksum -?[1-9][0-9.]+\n6 on the CPU\n"));
    EXPECT_THAT(outcome, Succeeds());
    EXPECT_THAT(outcome.out, ::testing::EndsWith(plain.substr(0, plain.find('\n') + 1) +
                                                 std::to_string(batches_on_cpu) + " on the CPU\n"));
  }

  Outcome RunRightly(const Words& flags, const Words& environment, int batches_on_cpu) const {
    const Outcome outcome = Start(flags, environment)->Wait();
    ExpectRight(outcome, environment, batches_on_cpu);
    return outcome;
  }

  // After a command has failed, the daemon ends by itself.
  void TearDown() override {
    EXPECT_TRUE(Eventually([&] { return node_.IsClean(); }));
  }

  const Words all_ = {"--dbm", "all"};
  const Node node_{Node::Gpus::kMock};
};

TEST_F(DbmTest, KnowsTheShardsOfEveryRelease) {
  for (const std::string version : {"2023.2", "2025.1", "2025.2", "2026.1", "2026.2"}) {
    EXPECT_THAT(RunRightly(all_ + Words{"--strict"}, {"MOCK_VERSION=" + version}, 0).err,
                HasSubstr("0 left to the CPU; took 100% of DBM's"));
  }
}

TEST_F(DbmTest, LeavesAloneWhatItCannotKnow) {
  RunRightly(all_, {"MOCK_VERSION=2025.1 (Development Version)"}, 6);
  RunRightly(all_, {"MOCK_VERSION=2027.1"}, 6);
  RunRightly(all_, {"MOCK_GPU=1"}, 6);
}

TEST_F(DbmTest, TakesOnlyWhatGains) {
  const Words large = {"MOCK_SIZE=40", "MOCK_TASKS=300"};
  EXPECT_THAT(RunRightly({"--strict"}, {}, 6).err, HasSubstr("served 0 calls"));
  RunRightly({}, large, 0);
  RunRightly({}, large + Words{"OMPI_COMM_WORLD_LOCAL_SIZE=128"}, 6);
  RunRightly({}, {"MOCK_SIZE=120", "MOCK_TASKS=1"}, 6);
  RunRightly({"--dbm", "none"}, large, 6);
}

TEST_F(DbmTest, TheVerifyingPassStaysWithCp2k) {
  RunRightly(all_, {"MOCK_VERSION=2026.1", "MOCK_OPTIONS=1"}, 6);
  RunRightly(all_, {"MOCK_VERSION=2025.2", "MOCK_OPTIONS=1"}, 0);  // It has no such argument.
}

TEST_F(DbmTest, ARefusedBatchIsRedoneWithAllBesideIt) {
  EXPECT_THAT(RunRightly(all_, {"MOCK_OVERLAP=1"}, 6).err, HasSubstr("partly overlaps"));
  EXPECT_THAT(Start(all_ + Words{"--strict"}, {"MOCK_OVERLAP=1"})->Wait(),
              Exits(1, "partly overlaps"));
}

TEST_F(DbmTest, ADeadDaemonLosesNoBatch) {
  const Gate gate;
  const Words sockets = {"RANKMUX_DIR=" + NewFolder().string()};
  const auto process = Start(all_, sockets, {"tests/mocks/mock_dbm", gate.path()});
  // Two packs are made, and two shards each make an increment and send a batch.
  ASSERT_TRUE(Eventually([&] { return node_.Status(sockets)["requests"] == 6; }));
  node_.KillDaemon(sockets);
  gate.Open();
  const Outcome outcome = process->Wait();
  ExpectRight(outcome, {}, 6);
  EXPECT_EQ(Occurrences(outcome.err, "CP2K redoes that work itself"), 1) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("took 0% of"));
}

TEST_F(DbmTest, WhatItRecordsCanBeReplayed) {
  const std::string folder = NewFolder();
  RunRightly(all_ + Words{"--record", folder}, {}, 0);
  const Words files = FilesIn(folder, ".safetensors");
  ASSERT_EQ(files.size(), 1);
  EXPECT_THAT(Rankmux(Words{"replay"} + files).out,
              ::testing::ContainsRegex("multiply1.safetensors +50 +1 .* ok"));
}

TEST_F(DbmTest, ServesAProgramThatWasLinkedWithTheWrapFlags) {
  ExpectRight(Start(all_, {}, {"env", "-u", "LD_PRELOAD", "tests/mocks/mock_dbm_wrapped"})->Wait(),
              {}, 0);
}

}  // namespace
}  // namespace rankmux::testing
