// A command under `rankmux run` gets the signals that it would get alone.

#include <sys/wait.h>

#include <csignal>

#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

class SignalTest : public ::testing::Test {
 protected:
  void SetUp() override { AwaitOutput("up\n"); }

  void TearDown() override {
    job_.Signal(SIGRTMAX);
    const Outcome outcome = job_.Wait();
    EXPECT_THAT(outcome, Succeeds());
    EXPECT_EQ(outcome.out, expected_ + std::to_string(SIGRTMAX) + "\n");
  }

  void AwaitOutput(const std::string& more) {
    expected_ += more;
    Eventually([&] { return job_.Output().size() >= expected_.size(); });
    ASSERT_EQ(job_.Output(), expected_);
  }
  void AwaitSignal(int signal) { AwaitOutput(std::to_string(signal) + "\n"); }

  // Returns when the launcher has dealt with all earlier signals, which have lower numbers.
  void Flush() {
    job_.Signal(SIGRTMAX - 1);
    AwaitSignal(SIGRTMAX - 1);
  }

  bool IsStopped() const {
    return Occurrences(ReadFile("/proc/" + std::to_string(job_.pid()) + "/status"), "State:\tT") >
           0;
  }

  const Node node_;
  // It leads a process group, as a shell's job does.
  Process job_{
      {"perl", "-e", "setpgrp; exec @ARGV", node_.rankmux(), "run", "--", "tests/mocks/signal_log"},
      {"TMPDIR=" + node_.temporary().string()}};
  std::string expected_;
};

TEST_F(SignalTest, EachComesOnceWhetherSentToTheProcessOrItsGroup) {
  for (int signal = 1; signal <= SIGRTMIN + 1; ++signal) {
    if (signal == SIGKILL || signal == SIGSTOP || signal == SIGTSTP ||
        (signal > SIGSYS && signal < SIGRTMIN))
      continue;
    for (const pid_t target : {job_.pid(), -job_.pid()}) {
      kill(target, signal);
      ASSERT_NO_FATAL_FAILURE(AwaitSignal(signal));
      ASSERT_NO_FATAL_FAILURE(Flush());
    }
  }
}

TEST_F(SignalTest, TheLauncherStopsAndContinuesWithItsCommand) {
  for (const pid_t target : {job_.pid(), -job_.pid()}) {
    kill(target, SIGTSTP);
    AwaitSignal(SIGTSTP);
    ASSERT_TRUE(Eventually([&] { return IsStopped(); }));
    kill(target, SIGCONT);
    AwaitSignal(SIGCONT);
    Flush();
  }
}

TEST_F(SignalTest, TheDaemonOutlastsWarnings) {
  const int daemon = node_.Status()["pid"];
  for (const int signal :
       {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGXCPU, SIGRTMIN})
    kill(daemon, signal);
  EXPECT_THAT(node_.Run({"run", "--", "tests/mocks/c_rank"}), Exits(0, "served 3 calls"));
  EXPECT_EQ(node_.Status()["pid"], daemon);
}

TEST(Run, TheCommandInheritsWhatIsBlockedAndIgnored) {
  const Words wrapper = {"env", "--ignore-signal=CHLD,HUP", "--block-signal=USR2"};
  const Words command = {"grep", "^Sig[BI]", "/proc/self/status"};
  const Words launcher = {Installed("bin/rankmux"), "run", "--"};
  const Outcome outcome =
      Process(wrapper + launcher + command, {"RANKMUX_DIR=" + NewFolder().string()}).Wait();
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_EQ(outcome.out, Process(wrapper + command).Wait().out);
}

}  // namespace
}  // namespace rankmux::testing
