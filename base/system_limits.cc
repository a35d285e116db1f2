#include "base/system_limits.h"

#include <cerrno>
#include <cstring>
#include <new>
#include <system_error>

namespace rankmux {
namespace {

struct Limit {
  int error;
  int resource;
  const char* flag;  // Of ulimit.
  bool in_bytes;
};

// A thread that finds no room for its stack fails with EAGAIN.
constexpr Limit kLimits[] = {{ENOMEM, RLIMIT_AS, "-v", true},     {ENOMEM, RLIMIT_DATA, "-d", true},
                             {EAGAIN, RLIMIT_AS, "-v", true},     {EAGAIN, RLIMIT_DATA, "-d", true},
                             {EAGAIN, RLIMIT_NPROC, "-u", false}, {EFBIG, RLIMIT_FSIZE, "-f", true},
                             {EMFILE, RLIMIT_NOFILE, "-n", false}};

}  // namespace

rlim_t LimitOf(int resource) {
  rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(static_cast<__rlimit_resource_t>(resource), &limit);
  return limit.rlim_cur;
}

std::string LimitsBehind(int error) {
  std::string text;
  for (const Limit& limit : kLimits) {
    const rlim_t value = LimitOf(limit.resource);
    if (limit.error != error || value == RLIM_INFINITY) continue;
    text.append(text.empty() ? " (" : ", ").append("ulimit ").append(limit.flag);
    text += limit.in_bytes ? " limits it to " + std::to_string(value >> 10) + " KiB"
                           : " is " + std::to_string(value);
    if (limit.in_bytes && limit.resource != RLIMIT_FSIZE) text += " of memory";
  }
  return text.empty() ? text : text + ")";
}

std::string DescribeError(int error) { return std::strerror(error) + LimitsBehind(error); }

std::string CauseOf(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr)
    return "out of memory" + LimitsBehind(ENOMEM);
  const auto* refusal = dynamic_cast<const std::system_error*>(&error);
  return error.what() + (refusal != nullptr ? LimitsBehind(refusal->code().value()) : "");
}

WritesMayFail::WritesMayFail() {
  sigemptyset(&blocked_);
  for (const int signal : {SIGPIPE, SIGXFSZ}) sigaddset(&blocked_, signal);
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &blocked_, &before);
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (sigismember(&before, signal) == 1) sigdelset(&blocked_, signal);
  }
}

WritesMayFail::~WritesMayFail() {
  const int cause = errno;
  constexpr timespec kNoWait = {};
  while (sigtimedwait(&blocked_, nullptr, &kNoWait) > 0) {
  }
  pthread_sigmask(SIG_UNBLOCK, &blocked_, nullptr);
  errno = cause;
}

}  // namespace rankmux
