// What the system's limits refuse, and how to tell the user. Ranks link this.

#ifndef RANKMUX_BASE_SYSTEM_LIMITS_H_
#define RANKMUX_BASE_SYSTEM_LIMITS_H_

#include <sys/resource.h>

#include <csignal>
#include <exception>
#include <string>

namespace rankmux {

// The soft limit of a resource, such as RLIMIT_FSIZE.
rlim_t LimitOf(int resource);

// Names the limits of this process that can cause the errno `error`, as in " (ulimit -n is 12)".
// Empty if none of them is set.
std::string LimitsBehind(int error);

// The text of an errno, followed by LimitsBehind.
std::string DescribeError(int error);

// The message of an exception. If the system has refused something, it ends with LimitsBehind.
std::string CauseOf(const std::exception& error);

// While one lives, this thread's writes past `ulimit -f`, or to a pipe that nobody reads, only
// fail. Otherwise their signals would end a process that is not ours to end.
class WritesMayFail {
 public:
  WritesMayFail();
  ~WritesMayFail();
  WritesMayFail(const WritesMayFail&) = delete;
  WritesMayFail& operator=(const WritesMayFail&) = delete;

 private:
  sigset_t blocked_;  // The signals that the thread had not blocked itself.
};

}  // namespace rankmux

#endif  // RANKMUX_BASE_SYSTEM_LIMITS_H_
