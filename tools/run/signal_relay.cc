#include "tools/run/signal_relay.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <utility>

namespace rankmux::tools {
namespace {

// A scheduler that signals a job's processes one by one may come to the witness a little later.
constexpr std::chrono::milliseconds kGrace(30);

sigset_t Only(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

sigset_t All() {
  sigset_t set;
  sigfillset(&set);
  return set;
}

// Takes a pending signal of the set, or waits for one.
std::optional<siginfo_t> Take(const sigset_t& set, std::chrono::milliseconds timeout = {}) {
  const timespec time = {.tv_sec = timeout.count() / 1000,
                         .tv_nsec = timeout.count() % 1000 * 1'000'000};
  siginfo_t signal = {};
  return sigtimedwait(&set, &signal, &time) > 0 ? std::optional(signal) : std::nullopt;
}

// Whether waitid has this to report of a child.
bool Reports(pid_t child, int options) {
  siginfo_t report = {};
  return waitid(P_PID, child, &report, options | WNOHANG) == 0 && report.si_pid != 0;
}

// With the launcher's name it would get the signals of `pkill rankmux`, and the command none.
void TakeOwnName() {
  constexpr std::string_view kName = "signal-witness";
  prctl(PR_SET_NAME, kName.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
  std::ifstream file("/proc/self/cmdline");
  const size_t size = std::string(std::istreambuf_iterator<char>(file), {}).size();
  std::memset(program_invocation_name, 0, size);
  if (size > kName.size()) kName.copy(program_invocation_name, kName.size());
}

// Answers, for each number that it is sent, whether that signal is pending. All are blocked.
[[noreturn]] void Witness(int socket) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  TakeOwnName();
  for (int fd = 0; fd < socket + 64; ++fd) {  // The launcher's locks must end with the launcher.
    if (fd != socket) close(fd);
  }
  for (uint8_t signal = 0; read(socket, &signal, 1) == 1;) {
    const bool is_pending = Take(Only(signal), kGrace).has_value();
    send(socket, &is_pending, 1, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

// If SIGCHLD were ignored, no child could be waited for.
SignalRelay::SignalRelay() : inherited_child_handler_(std::signal(SIGCHLD, SIG_DFL)) {
  const sigset_t all = All();
  sigprocmask(SIG_SETMASK, &all, &inherited_mask_);
}

void SignalRelay::Restore() const {
  std::signal(SIGCHLD, inherited_child_handler_);
  sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

void SignalRelay::DropOwnSignals() {
  for (const int signal : {SIGCHLD, SIGPIPE, SIGXFSZ}) Take(Only(signal));
}

void SignalRelay::StartWitness() {
  std::array<int, 2> ends = {-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  to_witness_ = FileDescriptor(ends[0]);
  const FileDescriptor witness_end(ends[1]);
  const pid_t pid = fork();
  if (pid == 0) Witness(witness_end.get());
  witness_ = std::max(pid, 0);
}

void SignalRelay::EndWitness() {
  if (witness_ == 0) return;
  kill(witness_, SIGKILL);
  waitpid(std::exchange(witness_, 0), nullptr, 0);
}

std::optional<int> SignalRelay::Relay(pid_t command, std::chrono::milliseconds timeout) {
  if (const std::optional<siginfo_t> signal = Take(All(), timeout)) PassOn(command, *signal);
  if (int status = 0; waitpid(command, &status, WNOHANG) == command) return status;
  if (stop_signal_ != 0 && Reports(command, WSTOPPED | WNOWAIT)) StopLikeTheCommand(command);
  return std::nullopt;
}

void SignalRelay::PassOn(pid_t command, const siginfo_t& signal) {
  const int number = signal.si_signo;
  const bool is_of_a_child = number == SIGCHLD && signal.si_code > 0;
  const bool is_of_own_write = signal.si_code == SI_USER && signal.si_pid == getpid();
  if (is_of_a_child || is_of_own_write) return;
  if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) stop_signal_ = number;
  if (number == SIGCONT) stop_signal_ = 0;

  if (signal.si_code == SI_QUEUE) {
    sigqueue(command, number, signal.si_value);
  } else if (!WasSentToGroup(signal)) {
    kill(command, number);
  } else if (getpgrp() == getpid() && getpgid(command) == command) {
    // The command has made a group of its own, which without a launcher would be this one.
    killpg(command, number);
  }
}

bool SignalRelay::WasSentToGroup(const siginfo_t& signal) {
  const int number = signal.si_signo;
  if (witness_ == 0) return signal.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
  if (!Reports(witness_, WSTOPPED | WNOWAIT)) return AskWitness(number);

  // The group has been stopped, and then only the launcher continued.
  kill(witness_, SIGCONT);
  AskWitness(SIGCONT);
  return number != SIGCONT && AskWitness(number);
}

bool SignalRelay::AskWitness(int signal) {
  constexpr int kPatienceMilliseconds = 5000;
  const auto number = static_cast<uint8_t>(signal);
  bool is_pending = false;
  pollfd answer = {to_witness_.get(), POLLIN};
  if (send(answer.fd, &number, 1, MSG_NOSIGNAL) != 1 ||
      poll(&answer, 1, kPatienceMilliseconds) != 1 || read(answer.fd, &is_pending, 1) != 1) {
    EndWitness();
  }
  return is_pending;
}

// A shell waits for the launcher, and must see that stop. This returns when it is continued.
void SignalRelay::StopLikeTheCommand(pid_t command) {
  const int number = std::exchange(stop_signal_, 0);
  const sigset_t only = Only(number);
  sigset_t pending;
  sigpending(&pending);
  if (sigismember(&pending, SIGCONT) == 1) return;
  raise(number);
  if (!Reports(command, WSTOPPED | WNOWAIT)) Take(only);  // The group has just been continued.
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  sigprocmask(SIG_BLOCK, &only, nullptr);
}

bool SignalRelay::IsAskedToEnd(std::chrono::milliseconds timeout) {
  const std::optional<siginfo_t> signal = Take(All(), timeout);
  const int number = signal ? signal->si_signo : 0;
  return number == SIGTERM || number == SIGINT || number == SIGHUP || number == SIGQUIT;
}

}  // namespace rankmux::tools
