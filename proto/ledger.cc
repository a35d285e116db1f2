#include "proto/ledger.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "proto/job_directory.h"

namespace rankmux::wire {

Ledger& Ledger::Map(const std::string& path) {
  static Ledger own;
  const FileDescriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!file.valid() || posix_fallocate(file.get(), 0, sizeof(Ledger)) != 0) return own;
  void* data = mmap(nullptr, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  return data != MAP_FAILED ? *static_cast<Ledger*>(data) : own;
}

Ledger& Ledger::OfThisProcess() {
  static Ledger& ledger = Map(Variable(kVariable).value_or(""));
  return ledger;
}

}  // namespace rankmux::wire
