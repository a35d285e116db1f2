// Reads and compares the numbers that CP2K prints.

#ifndef RANKMUX_TESTS_CP2K_CP2K_OUTPUT_H_
#define RANKMUX_TESTS_CP2K_CP2K_OUTPUT_H_

#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace rankmux::testing {

// Patterns for lines, in the formats of CP2K 2024.2 to 2026.2.
inline constexpr char kEnergyLines[] = R"(ENERGY\|)";
inline constexpr char kScfStepLines[] = "SCF run converged in";
inline constexpr char kForceLines[] =
    R"(^ FORCES\| +\d|^ +\d+ +\d+ +[A-Z][a-z]?( +-?\d+\.\d{8}){3}$)";
inline constexpr char kStressLines[] = R"(^ STRESS\| +[xyz]( +\S+E\S+){3})";
inline constexpr char kChecksumLines[] = "Final checksums";

// The numbers on the lines of `output` that match `lines`.
std::vector<double> NumbersOn(const std::string& output, const char* lines);

// Whether those numbers agree in two outputs. It fails if there are none.
::testing::AssertionResult Agree(const std::string& served, const std::string& plain,
                                 const char* lines, double tolerance);

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_CP2K_CP2K_OUTPUT_H_
