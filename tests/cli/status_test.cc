// What an operator sees: the status in its three forms, the log and the trace.

#include <csignal>
#include <map>
#include <regex>

#include "absl/strings/str_split.h"
#include "base/cpu_list.h"
#include "rankmux/client.h"
#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::Not;

Client ConnectAs(const RunningDaemon& daemon, const std::string& label) {
  setenv("RANKMUX_LABEL", label.c_str(), 1);
  Client client = Client::Connect(daemon.directory());
  unsetenv("RANKMUX_LABEL");
  return client;
}

// Two writes of 800 bytes, and one that is refused.
Array Work(const Client& client) {
  Array array = client.CreateArray(100);
  const std::vector<double> values(100);
  for (const int offset : {0, 1, 0})
    rankmux_array_write(client.get(), array.handle(), offset, values.data(), values.size());
  return array;
}

TEST(Status, CountsByRankAndKindAndKeepsTheTotals) {
  const RunningDaemon daemon;
  Work(ConnectAs(daemon, "gone"));
  const Client client = ConnectAs(daemon, "stays");
  const Array array = Work(client);
  ASSERT_TRUE(Eventually([&] { return daemon.Status()["ranks"].size() == 1; }));

  const nlohmann::json status = daemon.Status(), &rank = status["ranks"][0],
                       &writes = rank["usage"]["write_array"];
  EXPECT_EQ(rank["label"], "stays");
  EXPECT_EQ(rank["host_bytes"], 4 << 20);
  EXPECT_EQ(rank["device_bytes"], client.backend() == "cpu" ? 0 : 800);
  EXPECT_EQ(writes["calls"], 3);
  EXPECT_EQ(writes["failures"], 1);
  EXPECT_EQ(writes["bytes"], 1600);
  EXPECT_EQ(writes["launches"], 3);
  EXPECT_GT(writes["queue_seconds"], 0);
  EXPECT_GT(writes["transfer_seconds"], 0);
  EXPECT_EQ(status["usage"]["write_array"]["calls"], 6);

  EXPECT_THAT(daemon.Rankmux({"status"}).out, ContainsRegex("\nwrite_array +all +6 +2 .* 1\\.0\n"));
  EXPECT_THAT(daemon.Rankmux({"status", "--prometheus"}).out,
              HasSubstr("\nrankmux_calls_total{kind=\"write_array\"} 6\n"));
}

TEST(Status, WatchesUntilTheDaemonStops) {
  RunningDaemon daemon;
  Process watch({Installed("bin/rankmux"), "status", "--watch"}, daemon.environment());
  EXPECT_TRUE(Eventually([&] { return Occurrences(watch.Output(), "backend") >= 2; }));
  daemon.process().Signal(SIGTERM);
  EXPECT_THAT(watch.Wait(), Exits(1, "daemon"));
}

TEST(Status, ALabelCannotForgeALineOrAMetric) {
  const std::string trace = NewFolder() / "trace.json";
  RunningDaemon daemon({"--log-level", "debug", "--trace", trace});
  const Client client =
      ConnectAs(daemon, "é\\\"} 1\nforged 7\r\x1b[2J\xff" + std::string(100000, 'x'));
  Work(client);

  const std::string label = daemon.Status()["ranks"][0]["label"];
  EXPECT_THAT(label, ::testing::StartsWith("é\\\"} 1?forged 7??[2J?x"));
  EXPECT_EQ(label.size(), 100);
  EXPECT_THAT(daemon.Rankmux({"status"}).out, Not(HasSubstr("\nforged")));
  const std::regex sound(
      R"(# (HELP|TYPE) .*|rankmux_\w+(\{(\w+="([^"\\]|\\["\\])*",?)+\})? [-+.e0-9]+)");
  const Words metrics =
      absl::StrSplit(daemon.Rankmux({"status", "--prometheus"}).out, '\n', absl::SkipEmpty());
  EXPECT_GT(metrics.size(), 50);
  for (const std::string& line : metrics) EXPECT_TRUE(std::regex_match(line, sound)) << line;

  daemon.process().Signal(SIGTERM);
  EXPECT_THAT(daemon.process().Wait().err,
              ::testing::AllOf(HasSubstr("refused write_array"), Not(HasSubstr("forged"))));
  EXPECT_EQ(nlohmann::json::parse(ReadFile(trace))[1]["args"]["name"], label);
}

TEST(Trace, HasEveryRequestAndLaunch) {
  const std::string trace = NewFolder() / "trace.json";
  RunningDaemon daemon({"--trace", trace});
  Work(ConnectAs(daemon, "rank"));
  daemon.process().Signal(SIGTERM);
  ASSERT_THAT(daemon.process().Wait(), Succeeds());
  std::map<std::string, int> phases;
  for (const nlohmann::json& event : nlohmann::json::parse(ReadFile(trace))) {
    if (event["name"] == "write_array") ++phases[event["ph"]];
  }
  EXPECT_EQ(phases, (std::map<std::string, int>{{"X", 3}, {"b", 3}, {"e", 3}}));

  EXPECT_THAT(
      Process({Installed("bin/rankmuxd"), "--trace", "no/folder"}, daemon.environment()).Wait(),
      Exits(1, "cannot write the trace no/folder"));
}

TEST(Status, ShowsAllDaemonsOfTheNodeEachNearItsGpu) {
  const Node node(Node::Gpus::kMock);
  const auto cpus = AllowedCpus();
  size_t last = cpus.size() - 1;
  while (!cpus[last]) --last;
  const std::string far = "near1000", near = "near" + std::to_string(last);
  const std::string script = R"(
      taskset -c "$1" tests/mocks/c_rank >/dev/null && "$0" status --json >"$2" && "$0" status --prometheus &&
      for pid in $("$0" status | sed -n 's/^pid *//p'); do grep Cpus_allowed_list "/proc/$pid/status"; done)";
  const std::string file = NewFolder() / "status.json";
  const Outcome outcome =
      node.Run({"run", "--", "sh", "-c", script, node.rankmux(), std::to_string(last), file},
               {"CUDA_VISIBLE_DEVICES=" + far + "," + near});
  ASSERT_THAT(outcome, Succeeds());
  nlohmann::json status = nlohmann::json::parse(ReadFile(file));
  ASSERT_EQ(status["daemons"].size(), 2);
  EXPECT_EQ(status["pid"], status["daemons"][0]["pid"]);
  EXPECT_EQ(status["daemons"][0]["device_id"], "GPU-" + far);
  EXPECT_EQ(status["daemons"][0]["requests"], 0);
  EXPECT_GT(status["daemons"][1]["requests"], 0);
  EXPECT_THAT(outcome.out,
              HasSubstr("rankmux_clients 0\nrankmux_clients{daemon=\"GPU-" + near + "\"}"));
  EXPECT_THAT(outcome.out, ::testing::EndsWith(":\t" + std::to_string(last) + "\n"));
}

}  // namespace
}  // namespace rankmux::testing
