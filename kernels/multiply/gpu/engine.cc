// Queues the copies and launches of some batches. The host never reads a task, unless it has to say
// why the device refused one.

#include "kernels/multiply/engine.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/status.h"
#include "kernels/gpu/carver.h"
#include "kernels/gpu/engines.h"
#include "kernels/multiply/gpu/workspace.h"
#include "kernels/multiply/validation.h"

namespace rankmux::multiply::gpu {
namespace {

class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(const EngineContext& context)
      : multiprocessors_(context.device.multiprocessors), heartbeat_(context.heartbeat.counter()) {
    MakeBuckets().IgnoreError();  // Run tries again.
  }

  absl::StatusOr<std::vector<absl::Status>> Run(std::span<const Batch> batches,
                                                Repeats repeats) override {
    std::vector<absl::Status> verdicts(batches.size());
    if (bucket_sizes_ == nullptr) RETURN_IF_ERROR(MakeBuckets());
    Workspace workspace = {.heartbeat = heartbeat_};
    Carver carver;
    carver.Request(workspace.tally, 1);
    for (const Batch& batch : batches) AddJob(batch, workspace, carver);
    carver.Request(workspace.items, workspace.item_capacity);
    carver.Request(workspace.arrivals, batches.size() * kParts);
    carver.Request(workspace.partials, batches.size() * kPartialDoubles);
    carver.Allocate(stream_);

    for (size_t i = 0; i < batches.size(); ++i) {
      stream_.Upload(workspace.jobs[i].tasks, batches[i].tasks.data(), batches[i].tasks.size());
    }
    begun_.Set(stream_);
    for (int repeat = 0; repeat < repeats.count; ++repeat) {
      if (repeat == 0 || repeats.regroup) LaunchGrouping(stream_, workspace);
      LaunchProducts(stream_, workspace, multiprocessors_);
    }
    ended_.Set(stream_);
    stream_.Download(&tally_, workspace.tally, 1);
    if (absl::Status status = stream_.Synchronize(); !status.ok()) {
      bucket_sizes_ = nullptr;  // They may not be zero.
      return status;
    }

    for (size_t i = 0; i < batches.size(); ++i) {
      if ((tally_.refused >> i & 1) != 0) verdicts[i] = WhyRefused(workspace.jobs[i]);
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

  void AddJob(const Batch& batch, Workspace& workspace, Carver& carver) const {
    int32_t* bucket_sizes = bucket_sizes_ + workspace.num_jobs * kBuckets;
    Job& job = workspace.jobs.at(workspace.num_jobs++);
    job = {
        .num_tasks = static_cast<int32_t>(batch.tasks.size()),
        .bucket_shift = static_cast<int32_t>(std::bit_width<uint64_t>(batch.c.length / kBuckets)),
        .alpha = batch.alpha,
        .lengths = batch.lengths(),
        .a = batch.a.data,
        .b = batch.b.data,
        .c = batch.c.data,
        .bucket_sizes = bucket_sizes};
    carver.Request(job.tasks, job.num_tasks);
    carver.Request(job.bucket_starts, kBuckets + 1);
    carver.Request(job.places, job.num_tasks);
    carver.Request(job.entries, job.num_tasks);
    carver.Request(job.terms, job.num_tasks);
    workspace.item_capacity += kParts + job.num_tasks + kTileItems;
  }

  // The other batches have been added by now, so a lack of memory must not fail the Run.
  absl::Status WhyRefused(const Job& job) try {
    std::vector<Task> tasks(job.num_tasks);
    stream_.Download(tasks.data(), job.tasks, tasks.size());
    RETURN_IF_ERROR(stream_.Synchronize());
    RETURN_IF_ERROR(CheckAndSort(tasks, job.lengths).status());
    return absl::InternalError("the device has refused a sound batch");
  } catch (const std::bad_alloc&) {
    return Invalid("a task is bad");
  }

  const int multiprocessors_;
  uint32_t* const heartbeat_;
  Stream stream_;
  Mark begun_, ended_;
  Arena buckets_;
  int32_t* bucket_sizes_ = nullptr;
  alignas(4096) Tally tally_ = {};
  const std::shared_ptr<void> pin_ = PinHostMemory(std::as_writable_bytes(std::span(&tally_, 1)));
};

const Engines::Add<GpuEngine> kRegistration;

}  // namespace
}  // namespace rankmux::multiply::gpu
