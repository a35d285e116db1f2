// The launcher, with shell commands for ranks.

#include <sched.h>

#include <csignal>
#include <set>
#include <vector>

#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Not;
using Processes = std::vector<std::unique_ptr<Process>>;

Words Wrapped(const Words& command) { return Words{"run", "--"} + command; }
Words Seeing(const std::string& gpus) { return {"CUDA_VISIBLE_DEVICES=" + gpus}; }
std::string Proc(int pid, const char* file) { return "/proc/" + std::to_string(pid) + "/" + file; }

const Words kOneStep = {"SLURM_STEP_ID=0"};

// Starts a rank that waits at the gate, and returns when it does.
std::unique_ptr<Process> StartWaiting(const Node& node, const Gate& gate, const Words& then,
                                      const Words& step = kOneStep) {
  auto rank = node.Start(
      Wrapped(Words{"sh", "-c", R"(echo up; exec "$@")", "sh"} + gate.Before(then)), step);
  EXPECT_TRUE(Eventually([&] { return !rank->Output().empty(); }));
  return rank;
}

TEST(Run, ServesACommandAndSumsUp) {
  const Outcome outcome = Rankmux(Wrapped({"tests/mocks/c_rank"}));
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_EQ(outcome.out, "1.968701\n");
  EXPECT_THAT(outcome.err,
              ::testing::MatchesRegex("rankmux: served 3 calls on .* in queue, .* in transfer, .* "
                                      "in kernels.; 0 left to the CPU\n"));
}

TEST(Run, ArgumentsAreNeverInterpreted) {
  EXPECT_EQ(
      Rankmux(Wrapped({"printf", "<%s>", "a b", "$HOME;`id`", "[x,y]", "", "--", "--help"})).out,
      "<a b><$HOME;`id`><[x,y]><><--><--help>");
}

TEST(Run, TheExitStatusPassesThrough) {
  const Node node;
  EXPECT_EQ(node.Run(Wrapped({"sh", "-c", "exit 7"})).status, 7);
  EXPECT_EQ(node.Run(Wrapped({"sh", "-c", "kill -SEGV $$"})).status, 128 + SIGSEGV);
  EXPECT_THAT(node.Run(Wrapped({"no-such-program"})), Exits(127, "cannot run no-such-program"));
  EXPECT_TRUE(Eventually([&] { return node.IsClean(); }));
}

TEST(Run, SurvivesTheReaderOfItsMessages) {
  const std::string script = R"("$0" run -- sh -c 'yes; exit 7' 2>&1 | true; exit $PIPESTATUS)";
  const Words sockets = {"RANKMUX_DIR=" + (NewFolder() / "sockets").string()};
  EXPECT_EQ(Process({"bash", "-c", script, Installed("bin/rankmux")}, sockets).Wait().status, 7);
}

TEST(Run, APipeEndsWhenTheCommandClosesIt) {
  const std::string script =
      R"("$0" run -- sh -c 'exec >&-; until [ -e "$0" ]; do sleep 0.01; done' "$1" | { cat; touch "$1"; })";
  const Words sockets = {"RANKMUX_DIR=" + NewFolder().string()};
  EXPECT_THAT(
      Process({"sh", "-c", script, Installed("bin/rankmux"), Gate().path()}, sockets).Wait(),
      Succeeds());
}

TEST(Run, RefusesBadUsageBeforeItRunsAnything) {
  EXPECT_THAT(Rankmux({"run"}), Exits(2, "needs a command"));
  EXPECT_THAT(Rankmux({"run", "--strict", "--", "true"}), Exits(2, "--cp2k"));
  EXPECT_THAT(Rankmux({"run", "--cp2k", "--record", "/dev/null/x", "--", "true"}),
              Exits(2, "--record"));
  const Outcome no_gpu = Node().Run({"run", "--backend", "cuda", "--", "echo", "ran"}, Seeing(""));
  EXPECT_THAT(no_gpu, Exits(1, "cannot start the cuda back end"));
  EXPECT_EQ(no_gpu.out, "");
}

TEST(Run, SignalsPassThrough) {
  const Node node;
  for (const int signal : {SIGTERM, SIGUSR1}) {
    const auto rank = node.Start(
        Wrapped({"sh", "-c", "trap 'exit 0' TERM USR1; echo up; while :; do sleep 0.01; done"}));
    ASSERT_TRUE(Eventually([&] { return !rank->Output().empty(); }));
    rank->Signal(signal);
    EXPECT_THAT(rank->Wait(), Succeeds());
  }
}

TEST(Run, RanksElectOneDaemonForEachGpuAndPrintOneSummary) {
  const Node node(Node::Gpus::kMock);
  const Gate gate;
  Processes ranks;
  for (int i = 0; i < 12; ++i) {
    ranks.push_back(node.Start(
        Wrapped(Words{"sh", "-c", R"("$0" status | grep pid; exec "$@")", node.rankmux()} +
                gate.Before({"tests/mocks/c_rank"})),
        kOneStep + Seeing(std::to_string(i % 3))));
  }
  std::set<std::string> daemons;
  for (int i = 0; i < 12; ++i) {
    ASSERT_TRUE(Eventually([&] { return !ranks[i]->Output().empty(); }));
    daemons.insert(ranks[i]->Output());
    EXPECT_EQ(ranks[i]->Output(), ranks[i % 3]->Output());
  }
  EXPECT_EQ(daemons.size(), 3);
  gate.Open();
  std::string said;
  for (const auto& rank : ranks) said += rank->Wait().err;
  EXPECT_THAT(said, ::testing::StartsWith("rankmux: served 36 calls on 3 x Mock GPU"));
  EXPECT_EQ(Occurrences(said, "\n"), 1);
}

TEST(Run, RanksAreSpreadEvenlyOverTheVisibleGpus) {
  const Node node(Node::Gpus::kMock);
  const Gate gate;
  const auto job = node.Start(
      Wrapped({"sh", "-c", R"(for i in 1 2 3 4 5 6; do tests/mocks/mock_cp2k "$0" & done; wait)",
               gate.path()}),
      Seeing("a,b,c") + Words{"LD_PRELOAD=" + Installed("lib/librankmux_cp2k.so")});
  ASSERT_TRUE(Eventually([&] { return Occurrences(job->Output(), "\n") == 6; }));
  for (const std::string gpu : {"a", "b", "c"}) {
    EXPECT_EQ(node.Status({"RANKMUX_DEVICES=GPU-" + gpu})["clients"], 2);
  }
  gate.Open();
  EXPECT_THAT(job->Wait(), Succeeds());
}

TEST(Run, TheStarterStaysForOtherRanksAndALateOneIsServed) {
  const Node node;
  const Gate first_gate, second_gate;
  const auto starter = StartWaiting(node, first_gate, {"echo", "done"});
  const auto second = StartWaiting(node, second_gate, {"tests/mocks/c_rank"});
  const int daemon = node.Status()["pid"];
  first_gate.Open();
  ASSERT_TRUE(Eventually([&] { return starter->Output() == "up\ndone\n"; }));
  EXPECT_THAT(node.Run(Wrapped({"tests/mocks/c_rank"}), kOneStep), Succeeds());
  EXPECT_EQ(node.Status()["pid"], daemon);
  EXPECT_TRUE(starter->IsRunning());
  second_gate.Open();
  EXPECT_THAT(second->Wait(), Exits(0, "served 6 calls"));
  EXPECT_THAT(starter->Wait(), Succeeds());
  EXPECT_TRUE(node.IsClean());
}

TEST(Run, RunsThatShareADaemonEndAndSumUpByThemselves) {
  const Words only_task = {"SLURM_STEP_ID=0", "SLURM_STEP_NUM_TASKS=1"};
  for (const auto& [first_step, second_step] :
       {std::pair<Words, Words>{{}, {}},
        {kOneStep, {"SLURM_STEP_ID=1"}},
        {only_task, only_task},
        {kOneStep + Words{"PMIX_NAMESPACE=a"}, kOneStep + Words{"PMIX_NAMESPACE=b"}}}) {
    const Node node;
    const Gate first_gate, second_gate;
    const auto starter = StartWaiting(node, first_gate, {"tests/mocks/c_rank"}, first_step);
    const auto second = StartWaiting(node, second_gate, {"tests/mocks/c_rank"}, second_step);
    const int daemon = node.Status()["pid"];
    first_gate.Open();
    EXPECT_THAT(starter->Wait(), Exits(0, "served 3 calls"));
    EXPECT_EQ(node.Status()["pid"], daemon);

    node.KillDaemon();  // As Slurm does at the end of the first step.
    second_gate.Open();
    EXPECT_THAT(second->Wait(), Exits(0, "served 3 calls"));
    EXPECT_TRUE(Eventually([&] { return node.IsClean(); }));
  }
}

TEST(Run, RanksThatComeAndGoAlwaysFindADaemon) {
  const Node node;
  Processes loops;
  for (int i = 0; i < 3; ++i) {
    loops.push_back(std::make_unique<Process>(
        Words{"sh", "-ec",
              R"(for i in 1 2 3 4 5 6; do "$0" run --backend cpu -- tests/mocks/c_rank; done)",
              node.rankmux()},
        Words{"TMPDIR=" + node.temporary().string()}));
  }
  for (const auto& loop : loops) EXPECT_THAT(loop->Wait(), Succeeds());
}

TEST(Run, AStarterWhoseRankFailsLeavesAtOnce) {
  const Node node;
  const Gate first_gate, second_gate;
  const auto starter = StartWaiting(node, first_gate, {"false"});
  const auto second = StartWaiting(node, second_gate, {"tests/mocks/c_rank"});
  first_gate.Open();
  EXPECT_EQ(starter->Wait().status, 1);
  second_gate.Open();
  EXPECT_THAT(second->Wait(), Exits(0, "served 3 calls"));
  EXPECT_TRUE(Eventually([&] { return node.IsClean(); }));
}

TEST(Run, AKilledLauncherLeavesNothing) {
  const Node node;
  const auto rank = StartWaiting(node, Gate(), {"true"});
  rank->Signal(SIGKILL);
  EXPECT_TRUE(Eventually([&] { return node.IsClean(); }));
}

TEST(Run, TheDaemonInheritsNothingOfTheRank) {
  const Node node;
  const Gate gate;
  const std::string own = WriteFile("of-the-rank", "");
  Process rank(Words{"sh", "-c", R"(exec "$@" 7<"$0")", own, "taskset", "-c",
                     std::to_string(sched_getcpu()), node.rankmux(), "run", "--"} +
                   gate.Before({"true"}),
               {"TMPDIR=" + node.temporary().string(), "LD_PRELOAD=libm.so.6", "PMI_RANK=0",
                "OMPI_COMM_WORLD_RANK=0"});
  const int daemon = node.Status()["pid"];
  for (const char* variable : {"LD_PRELOAD", "PMI_", "OMPI_"}) {
    EXPECT_THAT(ReadFile(Proc(daemon, "environ")), Not(HasSubstr(variable)));
  }
  for (const fs::path& fd : fs::directory_iterator(Proc(daemon, "fd"))) {
    std::error_code closed;
    EXPECT_FALSE(fs::equivalent(fd, own, closed));
    for (const char* stream : {"out", "err"})
      EXPECT_FALSE(fs::equivalent(fd, rank.logs() / stream, closed));
  }
  cpu_set_t ours, daemons;
  sched_getaffinity(0, sizeof ours, &ours);
  sched_getaffinity(daemon, sizeof daemons, &daemons);
  EXPECT_GE(CPU_COUNT(&daemons), CPU_COUNT(&ours));
  gate.Open();
  EXPECT_THAT(rank.Wait(), Succeeds());
}

TEST(Run, UsesADaemonThatIsRunningAndLeavesItSo) {
  RunningDaemon daemon;
  for (int step = 0; step < 2; ++step) {
    EXPECT_THAT(daemon.Rankmux(Wrapped({"tests/mocks/c_rank"})), Exits(0, "served 3 calls"));
  }
  EXPECT_EQ(daemon.Status()["requests"], 6);
}

}  // namespace
}  // namespace rankmux::testing
