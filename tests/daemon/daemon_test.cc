#include <csignal>
#include <filesystem>
#include <string>

#include "rankmux/client.h"
#include "tests/support/grpc_stream.h"
#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

namespace fs = std::filesystem;

Outcome RunDaemon(const Words& flags, const Words& environment) {
  return Process(Words{Installed("bin/rankmuxd")} + flags, environment).Wait();
}

TEST(Daemon, StatusCountsClientsAndRequests) {
  RunningDaemon daemon({"--backend", "cpu"});
  const Client client = Client::Connect(daemon.directory());
  ASSERT_THAT(daemon.Rankmux({"replay", SmallCapture("nmr")}), Succeeds());
  ASSERT_TRUE(Eventually([&] { return daemon.Status()["clients"] == 1; }));
  const nlohmann::json status = daemon.Status();
  EXPECT_EQ(status["pid"], daemon.process().pid());
  EXPECT_EQ(status["backend"], "cpu");
  EXPECT_EQ(status["requests"], 3);
  EXPECT_EQ(status["launches"], 3);
  EXPECT_EQ(status["device_bytes"], 0);
}

TEST(Daemon, StatusFailsIfThereIsNone) {
  EXPECT_THAT(Rankmux({"status"}), Exits(1, "no daemon answers"));
}

TEST(Daemon, RanksShareLaunchesUnlessThatIsTurnedOff) {
  const Words replay = {"replay", "--ranks", "24", SmallCapture("uks_md")};
  const RunningDaemon batching;
  EXPECT_TRUE(Eventually([&] {
    EXPECT_THAT(batching.Rankmux(replay), Succeeds());
    const nlohmann::json status = batching.Status();
    return status["launches"] < status["requests"];
  }));

  const RunningDaemon plain({"--no-batching"});
  ASSERT_THAT(plain.Rankmux(replay), Succeeds());
  EXPECT_EQ(plain.Status()["launches"], 24 * 4);
}

TEST(Daemon, StopsCleanlyOnSigterm) {
  RunningDaemon daemon;
  const Client client = Client::Connect(daemon.directory());
  daemon.process().Signal(SIGTERM);
  EXPECT_THAT(daemon.process().Wait(), Exits(0, "stopping"));
  EXPECT_FALSE(fs::exists(daemon.directory()));
  EXPECT_EQ(rankmux_ping(client.get()), RANKMUX_UNAVAILABLE);
}

TEST(Daemon, ReplacesADeadOneButNeverALiveOne) {
  RunningDaemon first;
  EXPECT_THAT(RunDaemon({}, first.environment()), Exits(1, "another daemon already serves"));
  EXPECT_EQ(first.Status()["pid"], first.process().pid());
  first.process().Signal(SIGKILL);
  first.process().Wait();
  RunningDaemon second({}, first.directory());
  EXPECT_EQ(second.Status()["pid"], second.process().pid());
}

TEST(Daemon, ABackEndThatIsMissingIsAnError) {
  const Words environment = {"RANKMUX_DIR=" + NewFolder().string(), "CUDA_VISIBLE_DEVICES="};
  EXPECT_THAT(RunDaemon({"--backend", "cuda"}, environment), Exits(1, "cannot start the cuda"));
  EXPECT_THAT(RunDaemon({"--backend", "tpu"}, environment), Exits(2, "--backend"));
}

TEST(Daemon, OffersHealthAndReflection) {
  const RunningDaemon daemon;
  const std::string list_services = "\x3a\x01*";
  EXPECT_EQ(GrpcStream(daemon.directory(), "/grpc.health.v1.Health/Check", "").Read(), kServing);
  EXPECT_THAT(GrpcStream(daemon.directory(),
                         "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", list_services)
                  .Read(),
              HasSubstr("rankmux.v1.Rankmux"));
}

}  // namespace
}  // namespace rankmux::testing
