#ifndef RANKMUX_TESTS_SUPPORT_FORK_H_
#define RANKMUX_TESTS_SUPPORT_FORK_H_

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <utility>

namespace rankmux::testing {

// A forked copy of the test, which exits with what `body` returns. It is killed unless waited for.
class Fork {
 public:
  explicit Fork(const std::function<int()>& body) : pid_(fork()) {
    if (pid_ != 0) return;
    try {
      _exit(body());
    } catch (...) {
      _exit(99);
    }
  }
  ~Fork() {
    Signal(SIGKILL);
    Wait();
  }
  Fork(const Fork&) = delete;
  Fork& operator=(const Fork&) = delete;

  void Signal(int signal) const {
    if (pid_ > 0) kill(pid_, signal);
  }

  // As waitpid gives it, so zero is success.
  int Wait() {
    int status = -1;
    if (pid_ > 0) waitpid(std::exchange(pid_, 0), &status, 0);
    return status;
  }

 private:
  pid_t pid_;
};

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_SUPPORT_FORK_H_
