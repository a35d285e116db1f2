#ifndef RANKMUX_TESTS_FUZZ_TARGET_H_
#define RANKMUX_TESTS_FUZZ_TARGET_H_

#include <string_view>

namespace rankmux::testing {

// Each target defines this. It returns whether the product took the input without a complaint. No
// input may crash it, hang it or make it throw.
bool Accepts(std::string_view input);

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_FUZZ_TARGET_H_
