#include "client/fork.h"

#include <pthread.h>

#include <mutex>
#include <set>
#include <utility>

namespace rankmux::client {
namespace {

std::mutex mutex;  // Held across a fork.

std::set<FileDescriptor*>& Descriptors() {
  static auto* const all = new std::set<FileDescriptor*>();
  return *all;
}

void CloseAll() {
  for (FileDescriptor* descriptor : Descriptors()) *descriptor = FileDescriptor();
  mutex.unlock();
}

}  // namespace

PrivateDescriptor::PrivateDescriptor(FileDescriptor descriptor)
    : descriptor_(std::move(descriptor)) {
  [[maybe_unused]] static const int once =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, CloseAll);
  const std::lock_guard lock(mutex);
  Descriptors().insert(&descriptor_);
}

PrivateDescriptor::~PrivateDescriptor() {
  const std::lock_guard lock(mutex);
  Descriptors().erase(&descriptor_);
  descriptor_ = FileDescriptor();
}

}  // namespace rankmux::client
