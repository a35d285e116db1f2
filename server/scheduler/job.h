#ifndef RANKMUX_SERVER_SCHEDULER_JOB_H_
#define RANKMUX_SERVER_SCHEDULER_JOB_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "kernels/backend/worker.h"
#include "server/scheduler/residency.h"
#include "server/scheduler/watchdog.h"

namespace rankmux::server {

class Scheduler;

// Where a job's time went, in seconds, as v1::Timing reports it.
struct Times {
  double queue = 0, transfer = 0, kernels = 0;
  double launches = 0;  // Each batch of n jobs that it was in counts 1/n.
};

// Makes the jobs that use one object run in the order in which they were submitted. Readers may run
// together. A writer waits for all jobs before it, and all jobs after it wait for the writer. The
// scheduler's mutex guards the members.
class AccessOrder {
 private:
  friend class Scheduler;

  uint64_t submitted_ = 0, submitted_through_last_write_ = 0, finished_ = 0;
};

// One client of the scheduler, which serves its clients in rounds. The scheduler's mutex guards the
// member.
class Submitter {
 private:
  friend class Scheduler;

  uint64_t last_round_ = 0;  // Of its latest job.
};

// A validated request that needs the back end. It keeps alive all that it uses.
class Job {
 public:
  virtual ~Job() = default;

  // Whether `other` can run in one batch with this job.
  virtual bool CanBatchWith(const Job& /*other*/) const { return false; }

  // The fraction of a batch that this job fills, above zero. From 1 on it runs alone.
  virtual double size() const { return 1; }

  // Only one long job runs at a time, so that the other workers stay free for short ones.
  virtual bool is_long() const { return false; }

  // Runs the whole batch, in which this job is the first. An error fails all its jobs. After
  // kResourceExhausted the scheduler may call Run again, so nothing must have changed then.
  virtual absl::Status Run(Worker& worker, std::span<Job* const> batch) = 0;

  // Whether the last Run has done only a slice of the work. The job is then queued again, and keeps
  // its place in the AccessOrder of each object. Such a job must run alone.
  virtual bool paused() const { return false; }

  // Called once, on a worker's thread. It must not block.
  virtual void Finish(const absl::Status& status, const Times& times) = 0;

 protected:
  // These three declare what Run uses. Call them before the job is submitted. To read and write one
  // object counts as writing it.
  void Reads(AccessOrder& order) { Uses(order, /*writes=*/false); }
  void Writes(AccessOrder& order) { Uses(order, /*writes=*/true); }
  void Needs(Resident& resident);  // For each resident that Run fetches.

  // Whether a long Run should pause, since others are waiting. It may ask from any thread. Asking
  // also counts as progress for the watchdog.
  bool ShouldYield() const;

  // Run sets this if the kernels were only part of its time.
  std::optional<double> kernel_seconds_;

  // Run sets this to fail one job, when the others of the batch succeed.
  absl::Status own_status_;

 private:
  friend class Scheduler;

  struct Use {
    AccessOrder* order;
    bool writes;
    uint64_t after = 0;  // So many of the object's jobs must have finished first.
  };

  void Uses(AccessOrder& order, bool writes);

  std::vector<Use> uses_;
  std::vector<Resident*> needs_;
  const Scheduler* scheduler_ = nullptr;
  Watchdog::Timer* timer_ = nullptr;
  Submitter* submitter_ = nullptr;
  std::string_view name_;
  uint64_t round_ = 0;
  std::chrono::steady_clock::time_point queued_, started_;
  Times times_;
  bool finished_ = false;
};

}  // namespace rankmux::server

#endif  // RANKMUX_SERVER_SCHEDULER_JOB_H_
