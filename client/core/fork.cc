#include "client/core/fork.h"

#include <pthread.h>

#include <set>
#include <utility>

#include "base/mutex.h"

namespace rankmux::client {
namespace {

Mutex mutex;

std::set<FileDescriptor*>& Descriptors() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
  static auto* const all = new std::set<FileDescriptor*>();
  return *all;
}

// The mutex is held across a fork, so that the child gets a consistent set.
void BeforeFork() ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) { mutex.Lock(); }
void InParent() ABSL_UNLOCK_FUNCTION(mutex) { mutex.Unlock(); }

void InChild() ABSL_UNLOCK_FUNCTION(mutex) {
  for (FileDescriptor* descriptor : Descriptors()) *descriptor = FileDescriptor();
  mutex.Unlock();
}

}  // namespace

PrivateDescriptor::PrivateDescriptor(FileDescriptor descriptor)
    : descriptor_(std::move(descriptor)) {
  [[maybe_unused]] static const int once = pthread_atfork(BeforeFork, InParent, InChild);
  const MutexLock lock(mutex);
  Descriptors().insert(&descriptor_);
}

PrivateDescriptor::~PrivateDescriptor() {
  const MutexLock lock(mutex);
  Descriptors().erase(&descriptor_);
  descriptor_ = FileDescriptor();
}

}  // namespace rankmux::client
