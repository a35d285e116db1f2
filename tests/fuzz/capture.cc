#include "rankmux/error.h"
#include "tests/fuzz/target.h"
#include "tools/workloads/grid.h"
#include "tools/workloads/multiply.h"

bool rankmux::testing::Accepts(std::string_view input) try {
  const tools::CaptureFile file = {
      std::make_shared<capture::Capture>(capture::Capture::Parse(std::string(input)))};
  const auto encode = [](const tools::Recording& read) { read.encode(read.arrays); };
  file.kind() == "multiply" ? encode(AsMultiplyCapture(file)) : encode(AsGridCapture(file));
  return true;
} catch (const capture::FormatError&) {
  return false;
} catch (const Error&) {
  return false;
}
