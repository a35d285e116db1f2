#include "client/cp2k/dbm/tick.h"

#include <algorithm>
#include <span>

namespace rankmux::cp2k {
namespace {

void HelpToCopy(const dbm::Pack& from, const dbm::Pack& to, std::atomic<int64_t>& taken) {
  constexpr int64_t kChunk = 1 << 17;
  for (int64_t first = taken.fetch_add(kChunk); first < from.data_size;
       first = taken.fetch_add(kChunk)) {
    std::copy_n(from.data + first, std::min(kChunk, from.data_size - first), to.data + first);
  }
}

Array CreatePack(const Client& client, const dbm::Pack& pack) {
  return client.CreatePack(std::span(pack.data, pack.data_size));
}

}  // namespace

const Tick::Resident& Tick::Upload(const Client& client) {
  if (const MutexLock lock(allocating_); !memory_) {
    copy_ = memory_.emplace(client.Allocate(doubles())).data();
  }
  {
    const ReaderLock lock(copying_);
    if (resident_) return *resident_;
    HelpToCopy(a_, CopyOfA(), copied_of_a_);
    HelpToCopy(b_, CopyOfB(), copied_of_b_);
  }
  const MutexLock lock(copying_);
  if (!resident_) resident_ = {CreatePack(client, CopyOfA()), CreatePack(client, CopyOfB())};
  return *resident_;
}

}  // namespace rankmux::cp2k
