#ifndef RANKMUX_SERVER_SCHEDULER_H_
#define RANKMUX_SERVER_SCHEDULER_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "kernels/backend.h"
#include "server/residency.h"
#include "server/trace.h"
#include "server/watchdog.h"

namespace rankmux::server {

// In seconds, as v1::Timing has them.
struct Times {
  double queue = 0, transfer = 0, kernels = 0;
  double launches = 0;  // The job's shares of its batches.
};

class Scheduler;

// Orders the jobs that use one object: a writer has it alone, and nobody passes a writer.
class Turns {
 private:
  friend class Scheduler;

  uint64_t issued_ = 0, through_last_write_ = 0, ended_ = 0;
};

// Stands for one client in the queue.
class Share {
 private:
  friend class Scheduler;

  uint64_t last_round_ = 0;
};

// A validated request that needs the back end. It owns all that it uses.
class Job {
 public:
  virtual ~Job() = default;

  // Whether `other` can run in one batch with this job.
  virtual bool Matches(const Job& /*other*/) const { return false; }

  // The fraction of a batch that this job fills. From 1 on it runs alone.
  virtual double size() const { return 1; }

  // Runs this job, which is batch[0], and those that match it. A failed run may be repeated.
  virtual absl::Status Run(Worker& worker, std::span<Job* const> batch) = 0;

  // Whether the last Run was only a slice. Such a job runs alone, and then queues again.
  virtual bool paused() const { return false; }

  // Called once, on a worker's thread. It must not block.
  virtual void Finish(const absl::Status& status, const Times& times) = 0;

 protected:
  // Before the job is submitted. It must keep the object alive, and may not both read and write it.
  void Reads(Turns& turns);
  void Writes(Turns& turns);

  // Likewise, for each resident that Run fetches.
  void Needs(Resident& resident);

  // For a long Run to ask now and then, from any thread. That is also its sign of life.
  bool IsInTheWay() const;

  std::optional<double> kernel_seconds_;  // Run sets it if the kernels were only part of its time.

 private:
  friend class Scheduler;

  struct Use {
    Turns* turns;
    bool writes;
    uint64_t after = 0;  // So many uses must have ended.
  };

  std::vector<Use> uses_;
  std::vector<Resident*> needs_;
  const Scheduler* scheduler_ = nullptr;
  Watchdog::Pulse* pulse_ = nullptr;
  Share* share_ = nullptr;
  std::string_view kind_;
  uint64_t round_ = 0;
  std::chrono::steady_clock::time_point queued_, started_;
  Times times_;
  bool finished_ = false;
};

// Hands jobs to the workers of a back end in rounds, with one job of each client in a round, so
// that a client's backlog delays only itself. There is no timer and no waiting for a rank: a worker
// that becomes free takes the first job whose turn it is, and with it whatever matches and has
// room. So batches form exactly when the device is the bottleneck. Thread-safe.
class Scheduler {
 public:
  struct Options {
    bool batching = true;

    // Called once, when the device is lost. No job succeeds after that.
    std::function<void(const absl::Status&)> on_fatal_error = [](const absl::Status&) {};

    Trace* trace = nullptr;

    // The device also counts as lost when a job has shown no sign of life for so long. Its worker
    // never returns then, and the scheduler cannot be destroyed.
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

  // `share` must live until the job is finished, and `kind` for good.
  void Submit(std::unique_ptr<Job> job, Share& share, std::string_view kind = {});

  bool batching() const { return options_.batching; }
  Counts counts() const;
  bool device_lost() const { return device_lost_; }
  Residency& residency() { return residency_; }

 private:
  friend class Job;

  // These three need the mutex.
  void Enqueue(std::unique_ptr<Job> job);
  static bool HasTurn(const std::unique_ptr<Job>& job);
  void WakeWorker();

  // Waits for work. Empty once the scheduler is stopping and only what follows running jobs is
  // left.
  std::vector<std::unique_ptr<Job>> TakeBatch();
  void EndTurns(std::span<std::unique_ptr<Job>> batch);
  absl::Status Run(Worker& worker, Watchdog::Pulse& pulse, std::span<Job* const> batch);
  void RunAndFinish(Worker& worker, Watchdog::Pulse& pulse, std::span<Job* const> batch);
  void OnHang();

  const Options options_;
  Residency residency_;
  mutable std::mutex mutex_;
  std::vector<std::condition_variable*> idle_;  // The last has the warmest caches, and goes first.
  std::deque<std::unique_ptr<Job>> queue_;      // By round.
  uint64_t round_ = 0;
  Counts counts_;
  bool stopping_ = false;
  std::atomic<bool> device_lost_ = false;
  Watchdog watchdog_{options_.hang_seconds, [this] { OnHang(); }};
  std::vector<std::jthread> threads_;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SCHEDULER_H_
