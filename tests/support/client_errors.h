#ifndef RANKMUX_TESTS_SUPPORT_CLIENT_ERRORS_H_
#define RANKMUX_TESTS_SUPPORT_CLIENT_ERRORS_H_

#include <string>

#include "gmock/gmock.h"
#include "rankmux/error.h"

namespace rankmux::testing {

// Matches a function that throws this status, with the text in its message.
inline auto Fails(rankmux_status status, const std::string& cause) {
  return ::testing::Throws<Error>(
      ::testing::AllOf(::testing::Property(&Error::status, status),
                       ::testing::Property(&Error::what, ::testing::HasSubstr(cause))));
}

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_SUPPORT_CLIENT_ERRORS_H_
