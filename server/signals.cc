#include "server/signals.h"

#include <cstdlib>
#include <initializer_list>

namespace rankmux::server {

sigset_t TakeOverSignals(bool has_launcher) {
  // What is ignored is blocked too, since drivers set handlers of their own, as LLVM does in PoCL.
  sigset_t blocked;
  sigemptyset(&blocked);
  const auto ignore = [&](int signal) {
    std::signal(signal, SIG_IGN);
    sigaddset(&blocked, signal);
  };
  for (const int signal :
       {SIGALRM, SIGIO, SIGPIPE, SIGPROF, SIGPWR, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU, SIGXFSZ})
    ignore(signal);
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) ignore(signal);

  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, kDeviceLost);
  if (has_launcher) {
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) ignore(signal);
  } else {
    for (const int signal : {SIGINT, SIGTERM}) sigaddset(&stop_signals, signal);
  }
  sigorset(&blocked, &blocked, &stop_signals);
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  return stop_signals;
}

void ExitIfDeviceGetsLost() {
  std::signal(kDeviceLost, [](int) { std::_Exit(1); });
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, kDeviceLost);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

}  // namespace rankmux::server
