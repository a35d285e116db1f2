#ifndef RANKMUX_TOOLS_RUN_SIGNAL_RELAY_H_
#define RANKMUX_TOOLS_RUN_SIGNAL_RELAY_H_

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>

#include "base/file_descriptor.h"

namespace rankmux::tools {

// Lets a command get each signal that is sent to its launcher, and exactly once.
//
// The command stays in the launcher's process group, so the terminal, SIGSTOP and SIGKILL reach it
// as they would anyway. A signal that was sent to the group, or to every process of the job, must
// then not be passed on as well. The receiver cannot tell that from one that was sent to it alone.
// So a second process of the group, the witness, does nothing but collect signals, and is asked.
class SignalRelay {
 public:
  // Blocks all signals. They wait for Relay.
  SignalRelay();
  ~SignalRelay() { EndWitness(); }
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;

  // For just before the command starts. If the system refuses, group signals come twice.
  void StartWitness();
  void EndWitness();

  // For just before the command is executed: brings back what the launcher has inherited.
  void Restore() const;

  // For before this process itself becomes the command: drops the pending signals that its own
  // writes and children have caused.
  static void DropOwnSignals();

  // Waits for a signal, and passes it on. Returns the command's status if it has ended.
  std::optional<int> Relay(pid_t command, std::chrono::milliseconds timeout);

  // For when the command has ended: waits, and is true if a signal asks the launcher to end.
  static bool IsAskedToEnd(std::chrono::milliseconds timeout);

 private:
  void PassOn(pid_t command, const siginfo_t& signal);
  bool WasSentToGroup(const siginfo_t& signal);
  bool AskWitness(int signal);
  void StopLikeTheCommand(pid_t command);

  sigset_t inherited_mask_;
  void (*inherited_child_handler_)(int);
  pid_t witness_ = 0;
  FileDescriptor to_witness_;
  int stop_signal_ = 0;  // One that has come, and may yet stop the command.
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_RUN_SIGNAL_RELAY_H_
