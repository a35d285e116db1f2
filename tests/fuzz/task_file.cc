#include "rankmux/error.h"
#include "tests/fuzz/target.h"
#include "tools/workloads/grid.h"

// What is read can be written, and read again.
bool rankmux::testing::Accepts(std::string_view input) {
  tools::GridCapture capture;
  try {
    capture = tools::ParseTaskFile(std::string(input));
  } catch (const Error&) {
    return false;
  }
  if (capture.arrays.at("grid").size() < 10'000)
    tools::ParseTaskFile(capture.encode(capture.arrays));
  return true;
}
