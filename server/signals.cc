#include "server/signals.h"

#include <cstdlib>
#include <initializer_list>

namespace rankmux::server {

sigset_t TakeOverSignals(bool has_launcher) {
  for (const int signal :
       {SIGALRM, SIGIO, SIGPIPE, SIGPROF, SIGPWR, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU, SIGXFSZ})
    std::signal(signal, SIG_IGN);
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) std::signal(signal, SIG_IGN);

  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, kDeviceLost);
  if (has_launcher) {
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) std::signal(signal, SIG_IGN);
  } else {
    for (const int signal : {SIGINT, SIGTERM}) sigaddset(&stop_signals, signal);
  }
  pthread_sigmask(SIG_SETMASK, &stop_signals, nullptr);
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
