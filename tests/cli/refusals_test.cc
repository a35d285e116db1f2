// Whatever the system refuses the launcher, a rank or the daemon, the job ends with the right
// result.

#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#include <csignal>

#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Not;

const std::string kRight = "15.7496\n15.7496\n";

class RefusalTest : public ::testing::Test {
 protected:
  // `wrapper` is a command that runs the launcher.
  Outcome RunJob(const Words& wrapper) const {
    return Process(wrapper + Words{Installed("bin/rankmux"), "run", "--cp2k", "--backend", "cpu",
                                   "--", "tests/mocks/mock_cp2k"},
                   environment_)
        .Wait();
  }

  // The job's output goes through a pipe, to which `ulimit -f` does not apply.
  Outcome RunJobAfter(const std::string& script, const Words& wrapper = {}) const {
    return RunJob(wrapper + Words{"bash", "-o", "pipefail", "-c",
                                  "(" + script + R"(; exec "$@") 2>&1 | cat)", "bash"});
  }

  static void ExpectRight(const Outcome& outcome, const std::string& cause) {
    EXPECT_THAT(outcome, Succeeds()) << outcome.out;
    EXPECT_EQ(Occurrences(outcome.out, "15.7496\n"), 2) << outcome.out;
    EXPECT_EQ(Occurrences(outcome.out, cause), 1) << outcome.out;
    EXPECT_THAT(outcome.out, Not(HasSubstr("; 0 left to the CPU")));
  }

  void TearDown() override { EXPECT_TRUE(fs::is_empty(folder_)); }

  const fs::path folder_ = NewFolder();
  const Words environment_ = {"RANKMUX_DIR=" + folder_.string(), "MOCK_RIGHT=1"};
};

// The parameters are the program whose system call fails, and whether all its later ones do too.
class SweepTest : public RefusalTest,
                  public ::testing::WithParamInterface<std::tuple<std::string, bool>> {};

INSTANTIATE_TEST_SUITE_P(, SweepTest,
                         ::testing::Combine(::testing::Values("rankmux", "mock_cp2k", "rankmuxd"),
                                            ::testing::Bool()),
                         [](const auto& info) {
                           return std::get<0>(info.param) +
                                  (std::get<1>(info.param) ? "_for_good" : "_once");
                         });

TEST_P(SweepTest, EachCallFailsInTurn) {
  const auto& [program, for_good] = GetParam();
  int first = 1;
  for (bool has_refused = true; has_refused; ++first) {
    SCOPED_TRACE("call " + std::to_string(first));
    const Outcome outcome =
        RunJob({"timeout", "-s", "KILL", "30", "tests/mocks/refuse_calls", program,
                std::to_string(first), std::to_string(for_good ? INT_MAX : first)});
    EXPECT_THAT(outcome, Succeeds()) << outcome.out;
    EXPECT_THAT(outcome.out, ::testing::StartsWith(kRight)) << outcome.err;
    has_refused = Occurrences(outcome.out, "refused call") > 0;

    // A launcher that can open no file cannot tidy up, so that falls to the next run.
    if (for_good && program == "rankmux" && !fs::is_empty(folder_)) RunJob({});
    ASSERT_TRUE(fs::is_empty(folder_)) << outcome.out << outcome.err;
  }
  EXPECT_GT(first, 20);
}

TEST_F(RefusalTest, ALimitOnTheSizeOfFiles) {
  ExpectRight(RunJobAfter("ulimit -f 0"), "ulimit -f");
  EXPECT_THAT(
      Process({"sh", "-c", R"((ulimit -f 0; exec "$0" doctor) | cat)", Installed("bin/rankmux")},
              environment_)
          .Wait()
          .out,
      ::testing::ContainsRegex("problem .*ulimit -f"));
  const Outcome small = RunJobAfter("ulimit -f 100");  // The grid has 256 KiB.
  ExpectRight(small, "ulimit -f limits it to 100 KiB");
  EXPECT_THAT(small.out, HasSubstr("4 declined (no memory)"));
  EXPECT_THAT(RunJobAfter("ulimit -f 1000").out, HasSubstr("served 6 calls"));
}

TEST_F(RefusalTest, FewDescriptors) {
  ExpectRight(RunJobAfter("ulimit -n 5"), "ulimit -n allows only 5");
  ExpectRight(RunJobAfter("ulimit -n 64; for i in {10..40}; do eval \"exec $i</dev/null\"; done"),
              "no descriptors to spare");
}

TEST_F(RefusalTest, FewProcesses) {
  // The limit does not apply to root, who must become a user that can still read the test's files.
  const Words as_user = getuid() != 0 ? Words{} : Words{"unshare", "--user", "--map-user=4321"};
  if (Process(as_user + Words{"true"}).Wait().status != 0)
    GTEST_SKIP() << "there are no user namespaces";
  ExpectRight(RunJobAfter("ulimit -u 20", as_user), "ulimit -u leaves room");
}

TEST_F(RefusalTest, AFullDisk) {
  const Words unshare = {"unshare", getuid() == 0 ? "-m" : "-rm"};
  const auto mount = [](const std::string& options) {
    return "mount -t tmpfs -o mode=700," + options +
           R"( none "$RANKMUX_DIR"; { cat /dev/zero >"$RANKMUX_DIR/full"; } 2>/dev/null)";
  };
  if (Process(unshare + Words{"mount", "-t", "tmpfs", "none", folder_}).Wait().status != 0)
    GTEST_SKIP() << "no tmpfs can be mounted";
  ExpectRight(RunJobAfter(mount("size=16k"), unshare), "No space left");
  for (int inodes = 1; inodes <= 6; ++inodes) {
    SCOPED_TRACE(inodes);
    const std::string few = "mount -t tmpfs -o mode=700,nr_inodes=" + std::to_string(inodes) +
                            R"( none "$RANKMUX_DIR")";
    ExpectRight(RunJobAfter(few, unshare), "No space left");
    const Outcome doctor =
        Process(unshare + Words{"sh", "-c", few + R"(; exec "$0" doctor --backend cpu)",
                                Installed("bin/rankmux")},
                environment_)
            .Wait();
    EXPECT_THAT(doctor.out, ::testing::ContainsRegex("problem .*No space left"));
  }
}

TEST_F(RefusalTest, ADaemonWithoutADescriptorOrAThreadRefusesRanks) {
  for (const auto resource : {RLIMIT_NOFILE, RLIMIT_AS}) {
    RunningDaemon daemon({"--backend", "cpu"}, folder_);
    const pid_t pid = daemon.process().pid();
    const fs::path process = "/proc/" + std::to_string(pid);
    rlimit old = {}, tight = {};
    prlimit(pid, resource, nullptr, &old);
    tight = {resource == RLIMIT_AS ? std::stoul(ReadFile(process / "statm")) * 4096 + (1 << 20) : 3,
             old.rlim_max};
    ASSERT_EQ(prlimit(pid, resource, &tight, nullptr), 0);
    const Outcome outcome = RunJobAfter("true");
    EXPECT_THAT(outcome, Succeeds());
    EXPECT_EQ(Occurrences(outcome.out, "15.7496\n"), 2) << outcome.out;
    EXPECT_THAT(outcome.out, HasSubstr("CP2K does"));

    prlimit(pid, resource, &old, nullptr);
    EXPECT_TRUE(
        Eventually([&] { return Occurrences(RunJobAfter("true").out, "served 6 calls") == 1; }));
    daemon.process().Signal(SIGTERM);
    EXPECT_LT(Occurrences(daemon.process().Wait().err, "\n"), 10);
  }
}

TEST_F(RefusalTest, ADaemonMakesItsDeletedSocketsAgain) {
  RunningDaemon daemon({"--backend", "cpu"}, folder_);
  for (const char* name : {"cpu/shm.sock", "cpu/grpc.sock"})
    ASSERT_TRUE(fs::remove(folder_ / name));
  EXPECT_THAT(RunJob({}), Exits(0, "served 6 calls"));
  EXPECT_EQ(daemon.Status()["pid"], daemon.process().pid());

  fs::remove_all(folder_ / "cpu");
  EXPECT_THAT(RunJob({}), Exits(0, "served 6 calls"));
  daemon.process().Signal(SIGTERM);
  EXPECT_THAT(daemon.process().Wait(), Succeeds());
}

}  // namespace
}  // namespace rankmux::testing
