#include "rankmux/error.h"
#include "tests/fuzz/target.h"
#include "tools/capture/formats.h"

bool rankmux::testing::Accepts(std::string_view input) try {
  std::visit([](const auto& capture) { capture.encode(capture.arrays); },
             tools::ParseCapture(std::string(input)));
  return true;
} catch (const Error&) {
  return false;
}
