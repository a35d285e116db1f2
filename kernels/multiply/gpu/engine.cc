// Queues the copies and launches of some batches. The host never reads a task, unless it has to say
// why the device refused one.

#include "kernels/multiply/engine.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/status.h"
#include "kernels/gpu/engines.h"
#include "kernels/gpu/packed_arrays.h"
#include "kernels/multiply/gpu/workspace.h"
#include "kernels/multiply/validation.h"

namespace rankmux::multiply::gpu {
namespace {

class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(const EngineContext& context)
      : multiprocessors_(context.device.multiprocessors), heartbeat_(context.heartbeat.counter()) {
    MakeBuckets().IgnoreError();  // If this fails, Run tries again.
  }

  absl::StatusOr<std::vector<absl::Status>> Run(std::span<const Batch> host_batches,
                                                Repeats repeats) override {
    std::vector<absl::Status> verdicts(host_batches.size());
    if (bucket_sizes_ == nullptr) RETURN_IF_ERROR(MakeBuckets());
    Workspace workspace = {.heartbeat = heartbeat_};
    PackedArrays packed;
    packed.Request(workspace.counters, 1);
    for (const Batch& host_batch : host_batches) AddBatch(host_batch, workspace, packed);
    packed.Request(workspace.items, workspace.item_capacity);
    packed.Request(workspace.arrivals, host_batches.size() * kParts);
    packed.Request(workspace.partials, host_batches.size() * kPartialDoubles);
    packed.Allocate(stream_);

    for (size_t i = 0; i < host_batches.size(); ++i) {
      stream_.Upload(workspace.batches[i].tasks, host_batches[i].tasks.data(),
                     host_batches[i].tasks.size());
    }
    begun_.Set(stream_);
    for (int repeat = 0; repeat < repeats.count; ++repeat) {
      if (repeat == 0 || repeats.regroup) LaunchGrouping(stream_, workspace);
      LaunchProducts(stream_, workspace, multiprocessors_);
    }
    ended_.Set(stream_);
    stream_.Download(&counters_, workspace.counters, 1);
    if (absl::Status status = stream_.Synchronize(); !status.ok()) {
      bucket_sizes_ = nullptr;  // The failed launches may have left them nonzero, so make new ones.
      return status;
    }

    for (size_t i = 0; i < host_batches.size(); ++i) {
      if ((counters_.refused >> i & 1) != 0) verdicts[i] = WhyRefused(workspace.batches[i]);
    }
    return verdicts;
  }

  std::optional<double> kernel_seconds() const override { return ended_.SecondsSince(begun_); }

 private:
  absl::Status MakeBuckets() {
    buckets_ = {};
    auto* sizes = buckets_.Allocate<int32_t>(stream_, kMaxBatches * kBuckets);
    stream_.Zero(sizes, kMaxBatches * kBuckets);
    RETURN_IF_ERROR(stream_.Synchronize());
    bucket_sizes_ = sizes;
    return absl::OkStatus();
  }

  void AddBatch(const Batch& host_batch, Workspace& workspace, PackedArrays& packed) const {
    int32_t* bucket_sizes = bucket_sizes_ + workspace.num_batches * kBuckets;
    DeviceBatch& batch = workspace.batches.at(workspace.num_batches++);
    batch = {.num_tasks = static_cast<int32_t>(host_batch.tasks.size()),
             .bucket_shift =
                 static_cast<int32_t>(std::bit_width<uint64_t>(host_batch.c.length / kBuckets)),
             .alpha = host_batch.alpha,
             .lengths = host_batch.lengths(),
             .a = host_batch.a.data,
             .b = host_batch.b.data,
             .c = host_batch.c.data,
             .bucket_sizes = bucket_sizes};
    packed.Request(batch.tasks, batch.num_tasks);
    packed.Request(batch.bucket_starts, kBuckets + 1);
    packed.Request(batch.places, batch.num_tasks);
    packed.Request(batch.entries, batch.num_tasks);
    packed.Request(batch.terms, batch.num_tasks);
    workspace.item_capacity += kParts + batch.num_tasks + kTileItems;
  }

  // Repeats the device's checks on the host, to name the bad task. The other batches have been
  // added to C by now, so a lack of memory here must not fail the Run.
  absl::Status WhyRefused(const DeviceBatch& batch) try {
    std::vector<Task> tasks(batch.num_tasks);
    stream_.Download(tasks.data(), batch.tasks, tasks.size());
    RETURN_IF_ERROR(stream_.Synchronize());
    RETURN_IF_ERROR(CheckAndSort(tasks, batch.lengths).status());
    return absl::InternalError("the device has refused a valid batch");
  } catch (const std::bad_alloc&) {
    return Invalid("a task is bad");
  }

  const int multiprocessors_;
  uint32_t* const heartbeat_;
  Stream stream_;
  TimingEvent begun_, ended_;
  Arena buckets_;
  int32_t* bucket_sizes_ = nullptr;
  // Pinned for a fast download, and so aligned to a page.
  alignas(4096) Counters counters_ = {};
  const std::shared_ptr<void> pin_ =
      PinHostMemory(std::as_writable_bytes(std::span(&counters_, 1)));
};

const Engines::Add<GpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::multiply::gpu
