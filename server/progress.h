#ifndef RANKMUX_SERVER_PROGRESS_H_
#define RANKMUX_SERVER_PROGRESS_H_

#include <atomic>

namespace rankmux::server {

// Shared by a long job and its session.
struct Progress {
  std::atomic<double> fraction = 0;
  std::atomic<bool> cancelled = false;
  std::atomic<bool> abandoned = false;  // The session has ended.
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_PROGRESS_H_
