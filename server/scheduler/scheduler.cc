#include "server/scheduler/scheduler.h"

#include <algorithm>
#include <exception>
#include <new>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "base/system_limits.h"
#include "kernels/backend/shortage.h"
#include "spdlog/spdlog.h"

namespace rankmux::server {
namespace {

// A shorter slice of a long job is not worth starting.
constexpr std::chrono::milliseconds kShortestSlice(2);

// How long a long job runs while another long one waits.
constexpr std::chrono::seconds kSliceAmongLongJobs(1);

std::vector<Worker> NewWorkers(Backend& backend) {
  std::vector<Worker> workers(backend.concurrency());
  for (Worker& worker : workers) worker = backend.NewWorker();
  return workers;
}

std::vector<Heartbeat*> HeartbeatsOf(const std::vector<Worker>& workers) {
  std::vector<Heartbeat*> heartbeats;
  heartbeats.reserve(workers.size());
  for (const Worker& worker : workers) heartbeats.push_back(worker.heartbeat.get());
  return heartbeats;
}

}  // namespace

Scheduler::Scheduler(Backend& backend, Options options)
    : options_(std::move(options)),
      backend_(backend),
      workers_(NewWorkers(backend)),
      watchdog_(options_.hang_seconds, HeartbeatsOf(workers_), [this] { OnHang(); }) {
  absl::Cleanup on_failure = [this] { StopWorkers(); };  // Or their join would hang.
  for (int i = 0; i < std::ssize(workers_); ++i) threads_.emplace_back([this, i] { Work(i); });
  std::move(on_failure).Cancel();
}

Scheduler::~Scheduler() { StopWorkers(); }

void Scheduler::StopWorkers() {
  const MutexLock lock(mutex_);
  stopping_ = true;
  for (ConditionVariable* worker : idle_) worker->NotifyAll();
}

void Scheduler::Submit(std::unique_ptr<Job> job, Submitter& submitter, std::string_view name) {
  job->scheduler_ = this;
  job->submitter_ = &submitter;
  job->name_ = name;
  const MutexLock lock(mutex_);
  ++counts_.jobs;
  for (auto& [order, writes, after] : job->uses_) {
    after = writes ? order->submitted_ : order->submitted_through_last_write_;
    ++order->submitted_;
    if (writes) order->submitted_through_last_write_ = order->submitted_;
  }
  Enqueue(std::move(job));
}

Scheduler::Counts Scheduler::counts() const {
  const MutexLock lock(mutex_);
  return {counts_.jobs, counts_.batches, residency_.evictions()};
}

void Scheduler::Work(int worker) {
  while (true) {
    std::vector<std::unique_ptr<Job>> owned = TakeBatch();
    if (owned.empty()) return;
    std::vector<Job*> batch;
    batch.reserve(owned.size());
    for (const auto& job : owned) batch.push_back(job.get());
    RunAndFinish(worker, batch);
    if (options_.trace != nullptr)
      options_.trace->AddLaunch(worker, batch[0]->name_, batch.size(), batch[0]->started_);
    EndBatch(owned);
  }
}

void Scheduler::Enqueue(std::unique_ptr<Job> job) {
  job->queued_ = std::chrono::steady_clock::now();
  const uint64_t round = std::max(round_, job->submitter_->last_round_ + 1);
  job->round_ = job->submitter_->last_round_ = round;
  const auto place =
      std::ranges::upper_bound(queue_, round, {}, [](const auto& other) { return other->round_; });
  if (CanStart(*queue_.insert(place, std::move(job)))) WakeWorker();
}

void Scheduler::WakeWorker() {
  if (idle_.empty()) return;
  idle_.back()->NotifyAll();
  idle_.pop_back();
}

bool Scheduler::IsNextInOrder(const std::unique_ptr<Job>& job) {
  return std::ranges::all_of(job->uses_,
                             [](const Job::Use& use) { return use.order->finished_ >= use.after; });
}

bool Scheduler::CanStart(const std::unique_ptr<Job>& job) const {
  return IsNextInOrder(job) && !(long_job_running_ && job->is_long());
}

bool Scheduler::CanAnyStart() const {
  for (const std::unique_ptr<Job>& job : queue_) {
    if (CanStart(job)) return true;
  }
  return false;
}

bool Scheduler::IsWantedAfter(std::chrono::nanoseconds elapsed) const {
  if (elapsed < kShortestSlice) return false;
  if (residency_.is_contended()) return true;
  const MutexLock lock(mutex_);
  if (elapsed > kSliceAmongLongJobs) return std::ranges::any_of(queue_, IsNextInOrder);
  return idle_.empty() && CanAnyStart();
}

std::vector<std::unique_ptr<Job>> Scheduler::TakeBatch() {
  const MutexLock lock(mutex_);
  while (!stopping_ && !CanAnyStart()) {
    ConditionVariable woken;
    idle_.push_back(&woken);
    woken.Wait(mutex_);
    std::erase(idle_, &woken);
  }

  std::vector<std::unique_ptr<Job>> batch;
  double room = 1;
  for (auto job = queue_.begin(); job != queue_.end() && room > 0;) {
    if (CanStart(*job) &&
        (batch.empty() || (batch.front()->CanBatchWith(**job) && (*job)->size() <= room))) {
      room -= options_.batching ? (*job)->size() : 1;
      long_job_running_ |= (*job)->is_long();
      batch.push_back(std::move(*job));
      job = queue_.erase(job);
    } else {
      ++job;
    }
  }
  if (!batch.empty()) {
    ++counts_.batches;
    round_ = std::max(round_, batch.front()->round_);
  }
  if (CanAnyStart()) WakeWorker();
  return batch;
}

void Scheduler::EndBatch(std::span<std::unique_ptr<Job>> batch) {
  const MutexLock lock(mutex_);
  for (std::unique_ptr<Job>& job : batch) {
    if (job->is_long()) long_job_running_ = false;
    if (job->finished_) {
      for (const Job::Use& use : job->uses_) ++use.order->finished_;
    } else {
      Enqueue(std::move(job));
    }
  }
}

// The timer is stopped while the job waits for the device to itself. The jobs that it waits for
// have timers of their own.
absl::Status Scheduler::Run(int worker, Batch batch) try {
  Job& first = *batch.front();
  Watchdog::Timer& timer = watchdog_.timer(worker);
  first.timer_ = &timer;
  const absl::Cleanup stop = [&] { timer.Stop(); };
  const auto attempt = [&] {
    timer.Restart();
    return device_lost_ ? absl::OkStatus() : first.Run(workers_[worker], batch);
  };
  {
    const auto sharing = residency_.ShareDevice();
    absl::Status status = attempt();
    if (batch.size() > 1 || !Shortage::Of(status)) return status;
  }
  timer.Stop();
  return residency_.RunAlone(workers_[worker], first.needs_, attempt);
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the daemon is out of host memory" + LimitsBehind(ENOMEM));
} catch (const std::exception& error) {
  return absl::InternalError(error.what());
}

absl::Status Scheduler::CheckDevice(int worker, const absl::Status& status, Batch batch) {
  absl::Status error = status;
  for (const Job* job : batch) {
    if (absl::IsInternal(job->own_status_)) error.Update(job->own_status_);
  }
  if (!absl::IsInternal(error) || device_lost_) return absl::OkStatus();
  watchdog_.timer(worker).Restart();
  const bool is_usable = backend_.IsDeviceUsable();
  watchdog_.timer(worker).Stop();
  if (is_usable) spdlog::error("a call has failed, and the device goes on: {}", error.message());
  return is_usable || device_lost_.exchange(true) ? absl::OkStatus() : error;
}

absl::Status Scheduler::Reported(const absl::Status& status) const {
  if (device_lost_) {
    return absl::IsInternal(status) ? status : absl::InternalError("the device is lost");
  }
  return absl::IsInternal(status) ? absl::AbortedError(status.message()) : status;
}

void Scheduler::RunAndFinish(int worker, Batch batch) {
  const auto start = batch.front()->started_ = std::chrono::steady_clock::now();
  const absl::Status status = Run(worker, batch);
  // No rank should fail for the memory that the other jobs of its batch need.
  if (absl::IsResourceExhausted(status) && batch.size() > 1) {
    for (size_t i = 0; i < batch.size(); ++i) RunAndFinish(worker, batch.subspan(i, 1));
    return;
  }
  const absl::Status loss = CheckDevice(worker, status, batch);

  using Seconds = std::chrono::duration<double>;
  const double run = Seconds(std::chrono::steady_clock::now() - start).count();
  const double kernels = std::min(run, batch.front()->kernel_seconds_.value_or(run));
  for (Job* job : batch) {
    job->times_.queue += Seconds(start - job->queued_).count();
    job->times_.transfer += run - kernels;
    job->times_.kernels += kernels;
    job->times_.launches += 1 / static_cast<double>(batch.size());
    const absl::Status reported = Reported(status.ok() ? job->own_status_ : status);
    job->finished_ = !reported.ok() || !job->paused();
    if (job->finished_) job->Finish(reported, job->times_);
  }
  if (!loss.ok()) options_.on_device_lost(loss);
}

void Scheduler::OnHang() {
  if (device_lost_.exchange(true)) return;
  options_.on_device_lost(absl::InternalError(absl::StrFormat(
      "the device has hung for %g s (--hang-seconds sets that limit)", options_.hang_seconds)));
}

}  // namespace rankmux::server
