#include "tools/triples/checkpoint.h"

#include <sys/mman.h>

#include <fstream>

#include "rankmux/error.h"
#include "tests/fuzz/target.h"

bool rankmux::testing::Accepts(std::string_view input) try {
  static const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("checkpoint", 0));
  std::ofstream(path, std::ios::binary) << input;
  return tools::ReadCheckpoint(path).has_value();
} catch (const Error&) {
  return false;
}
