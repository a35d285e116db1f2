// What signals mean to the daemon.

#ifndef RANKMUX_SERVER_SIGNALS_H_
#define RANKMUX_SERVER_SIGNALS_H_

#include <csignal>

namespace rankmux::server {

// Tells the main thread that the device is lost. No batch system or user sends this signal.
inline constexpr int kDeviceLost = SIGSTKFLT;

// Ignores the signals with which schedulers warn all processes of a job, and blocks those that
// stop the daemon, which it returns for sigwait. Only kDeviceLost stops a launcher's daemon: a job
// may handle SIGTERM and go on, and the daemon ends with the job anyway. Call it before any thread
// starts.
sigset_t TakeOverSignals(bool has_launcher);

// An orderly stop waits for the running jobs. After this call, one that hangs ends the process.
void ExitIfDeviceGetsLost();

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SIGNALS_H_
