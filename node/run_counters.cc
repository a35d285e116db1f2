#include "node/run_counters.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/environment.h"
#include "base/file_descriptor.h"

namespace rankmux::node {

RunCounters& RunCounters::Map(const std::string& path) {
  static RunCounters own;
  const FileDescriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!file.valid() || posix_fallocate(file.get(), 0, kBytes) != 0) return own;
  void* data = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  return data != MAP_FAILED ? *static_cast<RunCounters*>(data) : own;
}

RunCounters& RunCounters::OfThisProcess() {
  static RunCounters& counters = Map(GetEnv(kVariable).value_or(""));
  return counters;
}

}  // namespace rankmux::node
