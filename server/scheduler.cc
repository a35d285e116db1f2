#include "server/scheduler.h"

#include <algorithm>
#include <new>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "kernels/shortage.h"

namespace rankmux::server {

void Job::Reads(Turns& turns) { uses_.push_back({&turns, /*writes=*/false}); }
void Job::Writes(Turns& turns) { uses_.push_back({&turns, /*writes=*/true}); }

void Job::Needs(Resident& resident) {
  if (std::ranges::count(needs_, &resident) == 0) needs_.push_back(&resident);
}

// A slice is long enough to be worth starting. Jobs that only wait for their turn, as other long
// ones do, get it far less often.
bool Job::IsInTheWay() const {
  pulse_->Beat();
  const auto age = std::chrono::steady_clock::now() - started_;
  if (age < std::chrono::milliseconds(2)) return false;
  if (scheduler_->residency_.is_contended()) return true;
  const std::lock_guard lock(scheduler_->mutex_);
  if (age > std::chrono::seconds(1)) return !scheduler_->queue_.empty();
  return scheduler_->idle_.empty() && std::ranges::any_of(scheduler_->queue_, Scheduler::HasTurn);
}

Scheduler::Scheduler(Backend& backend, Options options) : options_(std::move(options)) {
  for (int i = 0; i < backend.concurrency(); ++i) {
    threads_.emplace_back(
        [this, i, &pulse = watchdog_.NewPulse(), worker = backend.NewWorker()]() mutable {
          while (true) {
            std::vector<std::unique_ptr<Job>> owned = TakeBatch();
            if (owned.empty()) return;
            std::vector<Job*> batch;
            batch.reserve(owned.size());
            for (const auto& job : owned) batch.push_back(job.get());
            RunAndFinish(worker, pulse, batch);
            if (options_.trace != nullptr)
              options_.trace->AddLaunch(i, batch[0]->kind_, batch.size(), batch[0]->started_);
            EndTurns(owned);
          }
        });
  }
}

Scheduler::~Scheduler() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  for (std::condition_variable* worker : idle_) worker->notify_one();
}

void Scheduler::Submit(std::unique_ptr<Job> job, Share& share, std::string_view kind) {
  job->scheduler_ = this;
  job->share_ = &share;
  job->kind_ = kind;
  const std::lock_guard lock(mutex_);
  ++counts_.jobs;
  Enqueue(std::move(job));
}

void Scheduler::Enqueue(std::unique_ptr<Job> job) {
  job->queued_ = std::chrono::steady_clock::now();
  const uint64_t round = std::max(round_, job->share_->last_round_ + 1);
  job->round_ = job->share_->last_round_ = round;
  for (auto& [turns, writes, after] : job->uses_) {
    after = writes ? turns->issued_ : turns->through_last_write_;
    ++turns->issued_;
    if (writes) turns->through_last_write_ = turns->issued_;
  }
  const auto place =
      std::ranges::upper_bound(queue_, round, {}, [](const auto& other) { return other->round_; });
  if (HasTurn(*queue_.insert(place, std::move(job)))) WakeWorker();
}

bool Scheduler::HasTurn(const std::unique_ptr<Job>& job) {
  return std::ranges::all_of(job->uses_,
                             [](const Job::Use& use) { return use.turns->ended_ >= use.after; });
}

void Scheduler::EndTurns(std::span<std::unique_ptr<Job>> batch) {
  const std::lock_guard lock(mutex_);
  for (std::unique_ptr<Job>& job : batch) {
    for (const Job::Use& use : job->uses_) ++use.turns->ended_;
    if (!job->finished_) Enqueue(std::move(job));
  }
}

void Scheduler::WakeWorker() {
  if (idle_.empty()) return;
  idle_.back()->notify_one();
  idle_.pop_back();
}

Scheduler::Counts Scheduler::counts() const {
  const std::lock_guard lock(mutex_);
  return {counts_.jobs, counts_.batches, residency_.evictions()};
}

std::vector<std::unique_ptr<Job>> Scheduler::TakeBatch() {
  std::unique_lock lock(mutex_);
  while (!stopping_ && std::ranges::none_of(queue_, HasTurn)) {
    std::condition_variable woken;
    idle_.push_back(&woken);
    woken.wait(lock);
    std::erase(idle_, &woken);
  }

  std::vector<std::unique_ptr<Job>> batch;
  double room = 1;
  for (auto job = queue_.begin(); job != queue_.end() && room > 0;) {
    if (HasTurn(*job) &&
        (batch.empty() || (batch.front()->Matches(**job) && (*job)->size() <= room))) {
      room -= options_.batching ? (*job)->size() : 1;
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
  if (std::ranges::any_of(queue_, HasTurn)) WakeWorker();
  return batch;
}

// The pulse rests while a job waits for others, which have their own.
absl::Status Scheduler::Run(Worker& worker, Watchdog::Pulse& pulse,
                            std::span<Job* const> batch) try {
  Job& first = *batch.front();
  first.pulse_ = &pulse;
  const absl::Cleanup rest = [&] { pulse.Rest(); };
  const auto attempt = [&] {
    pulse.Beat();
    return device_lost_ ? absl::OkStatus() : first.Run(worker, batch);
  };
  {
    const auto entered = residency_.Enter();
    absl::Status status = attempt();
    if (batch.size() > 1 || !Shortage::Of(status)) return status;
  }
  pulse.Rest();
  return residency_.RunAlone(worker, first.needs_, attempt);
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("the daemon is out of host memory");
}

void Scheduler::OnHang() {
  if (device_lost_.exchange(true)) return;
  options_.on_fatal_error(absl::InternalError(absl::StrFormat(
      "the device has hung for %g s (--hang-seconds sets that limit)", options_.hang_seconds)));
}

void Scheduler::RunAndFinish(Worker& worker, Watchdog::Pulse& pulse, std::span<Job* const> batch) {
  const auto start = batch.front()->started_ = std::chrono::steady_clock::now();
  absl::Status status = Run(worker, pulse, batch);
  const bool is_fatal = absl::IsInternal(status) && !device_lost_.exchange(true);
  if (device_lost_ && !absl::IsInternal(status)) status = absl::InternalError("the device is lost");
  // No rank should fail for the memory that its neighbours in the batch need.
  if (absl::IsResourceExhausted(status) && batch.size() > 1) {
    for (size_t i = 0; i < batch.size(); ++i) RunAndFinish(worker, pulse, batch.subspan(i, 1));
    return;
  }
  using Seconds = std::chrono::duration<double>;
  const double run = Seconds(std::chrono::steady_clock::now() - start).count();
  const double kernels = std::min(run, batch.front()->kernel_seconds_.value_or(run));
  for (Job* job : batch) {
    job->times_.queue += Seconds(start - job->queued_).count();
    job->times_.transfer += run - kernels;
    job->times_.kernels += kernels;
    job->times_.launches += 1 / static_cast<double>(batch.size());
    job->finished_ = !status.ok() || !job->paused();
    if (job->finished_) job->Finish(status, job->times_);
  }
  if (is_fatal) options_.on_fatal_error(status);
}

}  // namespace rankmux::server
