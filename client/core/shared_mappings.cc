#include "client/core/shared_mappings.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <utility>

#include "client/core/carrier.h"

namespace rankmux::client {
namespace {

// A copy-on-write mapping of the same file takes the place of the shared one, so no write of
// another thread is lost. Writing to each page then copies it.
bool MakePrivate(std::byte* data, size_t bytes, const FileDescriptor& memfd) {
  void* copy = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, memfd.get(), 0);
  if (copy == MAP_FAILED) return false;
  if (mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, data) == MAP_FAILED) {
    munmap(copy, bytes);
    return false;
  }
  const size_t page = sysconf(_SC_PAGESIZE);
  for (size_t offset = 0; offset < bytes; offset += page) {
    // Writes a byte back unchanged. An atomic addition of zero might be compiled to a mere load.
    std::atomic_ref first(*reinterpret_cast<unsigned char*>(data + offset));
    for (unsigned char value = first; !first.compare_exchange_weak(value, value);) {
    }
  }
  // This frees the shared pages, so that the job needs no more memory than before.
  fallocate(memfd.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes));
  return true;
}

}  // namespace

void SharedMappings::Add(std::span<std::byte> memory, std::shared_ptr<const FileDescriptor> memfd) {
  const MutexLock lock(mutex_);
  mappings_[memory.data()] = {memory.size(), std::move(memfd)};
}

void SharedMappings::Remove(std::byte* data) {
  const MutexLock lock(mutex_);
  mappings_.erase(data);
}

void SharedMappings::CutOff(const std::string& cause) {
  const MutexLock lock(mutex_);
  if (cause_.empty()) cause_ = cause;
  for (const auto& [data, mapping] : std::exchange(mappings_, {})) {
    // Going on with shared memory could give a wrong result, and waiting cannot.
    while (!MakePrivate(data, mapping.bytes, *mapping.memfd)) sleep(1);
  }
}

void SharedMappings::CheckShared() const {
  const MutexLock lock(mutex_);
  if (!cause_.empty()) throw DaemonGone(cause_);
}

bool SharedMappings::is_cut_off() const {
  const MutexLock lock(mutex_);
  return !cause_.empty();
}

}  // namespace rankmux::client
