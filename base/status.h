// Shorthands for absl::Status.

#ifndef RANKMUX_BASE_STATUS_H_
#define RANKMUX_BASE_STATUS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"

namespace rankmux {

// The status for bad input. The message names the field, its value and the limit.
template <class... Args>
[[gnu::cold, gnu::noinline]] absl::Status Invalid(const absl::FormatSpec<Args...>& format,
                                                  const Args&... args) {
  return absl::InvalidArgumentError(absl::StrFormat(format, args...));
}

}  // namespace rankmux

// The variable of these macros has a name that no caller uses, so it hides nothing in `expression`.
#define RANKMUX_PASTE(a, b) a##b
#define RANKMUX_RESULT(line) RANKMUX_PASTE(rankmux_result_, line)

// Returns the absl::Status that `expression` gives, unless it is OK.
#define RETURN_IF_ERROR(expression)                                                         \
  if (absl::Status RANKMUX_RESULT(__LINE__) = (expression); !RANKMUX_RESULT(__LINE__).ok()) \
  return RANKMUX_RESULT(__LINE__)

// Assigns the value of an absl::StatusOr to `target`, which may be a declaration, or returns its
// error.
#define ASSIGN_OR_RETURN(target, ...)                                           \
  auto RANKMUX_RESULT(__LINE__) = (__VA_ARGS__);                                \
  if (!RANKMUX_RESULT(__LINE__).ok()) return RANKMUX_RESULT(__LINE__).status(); \
  target = *std::move(RANKMUX_RESULT(__LINE__))

#endif  // RANKMUX_BASE_STATUS_H_
