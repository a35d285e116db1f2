// Usage: refuse_calls PROGRAM FIRST LAST COMMAND...
//
// Runs the command, and makes system calls of its descendants fail. It counts those for a file,
// socket, mapping, process or thread, in the processes whose program has the name PROGRAM. The
// calls FIRST to LAST of these, from one, get the error that a lack of that resource gives.
//
// The dynamic loader's calls are left out, since no program could outlast their failure. It ends
// when all descendants have, with the command's status, and its last line says how many calls it
// has seen.

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace {

constexpr int kClone3 = 435;  // It is newer than the headers of glibc 2.28.

// The error for a call, or zero if it is none that is counted.
int ErrorFor(const user_regs_struct& call) {
  switch (call.orig_rax) {
    case SYS_accept4:
    case SYS_epoll_create1:
    case SYS_eventfd2:
    case SYS_memfd_create:
    case SYS_open:
    case SYS_openat:
    case SYS_pipe2:
    case SYS_socket:
    case SYS_socketpair:
      return EMFILE;
    case SYS_bind:
    case SYS_fallocate:
    case SYS_mkdir:
      return ENOSPC;
    case SYS_connect:
    case SYS_listen:
    case SYS_mmap:
    case SYS_mremap:
    case SYS_sendmsg:
      return ENOMEM;
    case SYS_clone:
    case kClone3:
    case SYS_fork:
    case SYS_vfork:
      return EAGAIN;
    case SYS_fcntl:
      return call.rsi == F_OFD_SETLKW ? ENOLCK : 0;
    default:
      return 0;
  }
}

std::string Proc(pid_t thread, const char* file) {
  return "/proc/" + std::to_string(thread) + "/" + file;
}

bool Runs(pid_t thread, const std::string& program) {
  std::error_code gone;
  return std::filesystem::read_symlink(Proc(thread, "exe"), gone).filename() == program;
}

bool IsInLoader(pid_t thread, uint64_t address) {
  std::ifstream maps(Proc(thread, "maps"));
  for (std::string line; std::getline(maps, line);) {
    if (address < std::stoull(line.substr(line.find('-') + 1), nullptr, 16))
      return line.find("/ld-") != std::string::npos;
  }
  return false;
}

class Refuser {
 public:
  Refuser(std::string program, int first, int last)
      : program_(std::move(program)), first_(first), last_(last) {}

  // For a thread that has stopped on its way into a call, or out of it.
  void OnCall(pid_t thread) {
    user_regs_struct call = {};
    if (ptrace(PTRACE_GETREGS, thread, nullptr, &call) != 0) return;
    if (const auto refused = errors_.extract(thread)) {
      call.rax = -refused.mapped();
    } else {
      const int error = static_cast<int64_t>(call.rax) == -ENOSYS ? ErrorFor(call) : 0;
      if (error == 0 || !Runs(thread, program_) || IsInLoader(thread, call.rip)) return;
      ++calls_;
      if (calls_ < first_ || calls_ > last_) return;
      if (calls_ == first_) std::printf("refused call %llu\n", call.orig_rax);
      errors_[thread] = error;
      call.orig_rax = -1;  // The kernel then skips it.
    }
    ptrace(PTRACE_SETREGS, thread, nullptr, &call);
  }

  int calls() const { return calls_; }

 private:
  const std::string program_;
  const int first_, last_;
  int calls_ = 0;
  std::map<pid_t, int> errors_;  // Of the threads that are inside a refused call.
};

}  // namespace

int main(int argc, char** argv) {
  if (argc < 5) return 2;
  const pid_t command = fork();
  if (command == 0) {
    raise(SIGSTOP);
    execvp(argv[4], argv + 4);
    _exit(127);
  }
  waitpid(command, nullptr, WUNTRACED);
  constexpr int64_t kOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
                               PTRACE_O_TRACEFORK | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEVFORK;
  const bool is_traced = ptrace(PTRACE_SEIZE, command, nullptr, kOptions) == 0;
  kill(command, is_traced ? SIGCONT : SIGKILL);
  if (!is_traced) return std::perror("ptrace"), 125;

  Refuser refuser(argv[1], std::stoi(argv[2]), std::stoi(argv[3]));
  int status = 0, outcome = 0;
  for (pid_t thread = 0; (thread = waitpid(-1, &status, __WALL)) > 0;) {
    if (!WIFSTOPPED(status)) {
      if (thread == command)
        outcome = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
      continue;
    }
    const bool is_call = WSTOPSIG(status) == (SIGTRAP | 0x80), is_event = status >> 16 != 0;
    if (is_call) refuser.OnCall(thread);
    ptrace(PTRACE_SYSCALL, thread, nullptr, int64_t{is_call || is_event ? 0 : WSTOPSIG(status)});
  }
  std::printf("%d calls\n", refuser.calls());
  return outcome;
}
