#ifndef RANKMUX_TESTS_SUPPORT_SANITIZER_H_
#define RANKMUX_TESTS_SUPPORT_SANITIZER_H_

namespace rankmux::testing {

// Whether this is a build with --config=asan.
#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_SUPPORT_SANITIZER_H_
