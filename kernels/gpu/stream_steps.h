#ifndef RANKMUX_KERNELS_GPU_STREAM_STEPS_H_
#define RANKMUX_KERNELS_GPU_STREAM_STEPS_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "kernels/backend/memory_steps.h"
#include "kernels/backend/shortage.h"
#include "kernels/gpu/arena.h"

namespace rankmux::gpu {

inline Copies ToDevice(std::span<const MemorySteps::Copy> copies) {
  Copies list;
  for (const auto& [to, from] : copies) list.Add(to, from.data(), from.size());
  return list;
}

inline Copies ToHost(std::span<const MemorySteps::Copy> copies) {
  Copies list;
  for (const auto& [from, to] : copies) list.Add(to.data(), from, to.size());
  return list;
}

// Implements the MemorySteps of a kind's `Steps` on a stream, which must outlive this object.
template <class Steps>
class StreamSteps : public Steps {
 public:
  explicit StreamSteps(Stream& stream) : stream_(stream) {}
  ~StreamSteps() override { stream_.Synchronize().IgnoreError(); }
  StreamSteps(const StreamSteps&) = delete;
  StreamSteps& operator=(const StreamSteps&) = delete;

  void* Allocate(size_t bytes) override {
    void* data = memory_.Allocate<std::byte>(stream_, bytes);
    if (data == nullptr) lacking_bytes_ += bytes;
    return data;
  }

  void Upload(std::span<const MemorySteps::Copy> copies) override {
    stream_.Upload(ToDevice(copies));
  }
  void Download(std::span<const MemorySteps::Copy> copies) override {
    stream_.Download(ToHost(copies));
  }

  // A Shortage counts the bytes of all allocations that failed, not only of the first.
  absl::Status Wait() override {
    absl::Status status = stream_.Synchronize();
    std::optional<Shortage> shortage = Shortage::Of(status);
    if (!shortage) return status;
    shortage->wanted = std::max(shortage->wanted, lacking_bytes_);
    return shortage->AsStatus();
  }

 protected:
  Stream& stream() const { return stream_; }

 private:
  Stream& stream_;
  Arena memory_{size_t{64} << 10};
  uint64_t lacking_bytes_ = 0;
};

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_STREAM_STEPS_H_
