#ifndef RANKMUX_SERVER_SCHEDULER_SCHEDULER_H_
#define RANKMUX_SERVER_SCHEDULER_SCHEDULER_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "base/mutex.h"
#include "kernels/backend/backend.h"
#include "server/scheduler/job.h"
#include "server/scheduler/residency.h"
#include "server/scheduler/trace.h"
#include "server/scheduler/watchdog.h"

namespace rankmux::server {

// Hands jobs to the workers of a back end in rounds, with one job of each client in a round, so
// that a client's backlog delays only itself. There is no timer and no waiting for a rank: a worker
// that becomes free takes the first job that can start, and with it whatever fits the same batch.
// So batches form exactly when the device is the bottleneck. Thread-safe.
//
// A job ends with kInternal only if the device is lost, which makes clients wait for a restart. Any
// other error of the back end becomes kAborted, and costs only the jobs of that batch.
class Scheduler {
 public:
  struct Options {
    bool batching = true;

    // Called once, when the device is lost. No job succeeds after that.
    std::function<void(const absl::Status&)> on_device_lost = [](const absl::Status&) {};

    Trace* trace = nullptr;

    // The device also counts as lost when a job has made no progress for so long; zero is never.
    // That job's worker does not return, so the scheduler cannot be destroyed then.
    double hang_seconds = 0;
  };

  struct Counts {
    uint64_t jobs = 0;
    uint64_t batches = 0;
    uint64_t evictions = 0;
  };

  Scheduler(Backend& backend, Options options);

  // Finishes all jobs first.
  ~Scheduler();

  // `submitter` must live until the job is finished. `name`, for the trace, must be a constant.
  void Submit(std::unique_ptr<Job> job, Submitter& submitter, std::string_view name = {});

  bool batching() const { return options_.batching; }
  Counts counts() const;
  bool device_lost() const { return device_lost_; }
  Residency& residency() { return residency_; }

 private:
  friend class Job;

  using Batch = std::span<Job* const>;

  void StopWorkers();
  // The loop of one worker's thread.
  void Work(int worker);

  void Enqueue(std::unique_ptr<Job> job) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void WakeWorker() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Whether the earlier jobs on its objects have finished.
  static bool IsNextInOrder(const std::unique_ptr<Job>& job);
  bool CanStart(const std::unique_ptr<Job>& job) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool CanAnyStart() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Whether a long job that has been running for `elapsed` should give up its worker.
  bool IsWantedAfter(std::chrono::nanoseconds elapsed) const;

  // Waits for work. Returns none once the scheduler is stopping and no job can start: the workers
  // that are still running take the jobs that wait for theirs.
  std::vector<std::unique_ptr<Job>> TakeBatch();

  // Queues the paused jobs again, and lets those that waited for the finished ones start.
  void EndBatch(std::span<std::unique_ptr<Job>> batch);

  // Runs the batch. A single job that lacks device memory is run again while others are evicted.
  absl::Status Run(int worker, Batch batch);
  void RunAndFinish(int worker, Batch batch);

  // If the batch has an internal error, asks the back end about its device. Returns that error if
  // this is the first time that the device is found lost.
  absl::Status CheckDevice(int worker, const absl::Status& status, Batch batch);

  // What the client is told of a job's status.
  absl::Status Reported(const absl::Status& status) const;

  void OnHang();

  const Options options_;
  Backend& backend_;
  std::vector<Worker> workers_;
  Residency residency_;
  std::atomic<bool> device_lost_ = false;

  mutable Mutex mutex_;
  // Of the workers that wait. The last has the warmest caches, and is woken first.
  std::vector<ConditionVariable*> idle_ ABSL_GUARDED_BY(mutex_);
  std::deque<std::unique_ptr<Job>> queue_ ABSL_GUARDED_BY(mutex_);  // Sorted by round.
  uint64_t round_ ABSL_GUARDED_BY(mutex_) = 0;
  bool long_job_running_ ABSL_GUARDED_BY(mutex_) = false;
  Counts counts_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;

  Watchdog watchdog_;
  std::vector<std::jthread> threads_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SCHEDULER_SCHEDULER_H_
