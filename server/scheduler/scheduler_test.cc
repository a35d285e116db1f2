#include "server/scheduler/scheduler.h"

#include <array>
#include <atomic>
#include <chrono>
#include <latch>
#include <map>
#include <new>
#include <random>
#include <stdexcept>
#include <thread>

#include "gtest/gtest.h"

namespace rankmux::server {
namespace {

using Batches = std::vector<std::vector<int>>;

class FakeBackend final : public Backend {
 public:
  explicit FakeBackend(int workers) : workers_(workers) {}

  std::string device_name() const override { return "fake"; }
  std::vector<std::string> kinds() const override { return {}; }
  bool IsDeviceUsable() override { return is_usable; }
  int concurrency() const override { return workers_; }
  Worker NewWorker() override { return {}; }
  absl::StatusOr<Ceilings> MeasureCeilings() override { return Ceilings(); }

  bool is_usable = true;

 private:
  int workers_;
};

struct FakeJob final : Job {
  using Job::Reads;
  using Job::ShouldYield;
  using Job::Writes;
  bool CanBatchWith(const Job& other) const override {
    return static_cast<const FakeJob&>(other).kind == kind;
  }
  double size() const override { return fraction; }
  bool is_long() const override { return takes_long; }
  bool paused() const override { return is_paused; }
  absl::Status Run(Worker& worker, std::span<Job* const> batch) override {
    heartbeat = worker.heartbeat.get();
    std::vector<int> ids;
    for (const Job* job : batch) ids.push_back(static_cast<const FakeJob*>(job)->id);
    return run(ids);
  }
  void Finish(const absl::Status& status, const Times& /*times*/) override { finish(status); }

  int id = 0;
  char kind = 0;
  double fraction = 1;
  bool takes_long = false, is_paused = false;
  Heartbeat* heartbeat = nullptr;  // That of the worker, during `run`.
  std::function<absl::Status(const std::vector<int>&)> run;
  std::function<void(const absl::Status&)> finish = [](const absl::Status&) {};
};

class SchedulerTest : public testing::Test {
 protected:
  Submitter submitter_;

  // Queues jobs of these kinds and sizes while the only worker is busy, then lets them run.
  Batches RunQueued(const std::vector<std::pair<char, double>>& jobs, bool batching = true) {
    FakeBackend backend(1);
    backend.is_usable = device_survives_;
    std::latch queued(1);
    Batches batches;
    {
      Scheduler scheduler(backend, {batching, [&](const absl::Status&) { ++fatal_errors_; }});
      auto blocker = std::make_unique<FakeJob>();
      blocker->run = [&](const auto&) { return queued.wait(), absl::OkStatus(); };
      scheduler.Submit(std::move(blocker), submitter_);
      for (int id = 0; id < std::ssize(jobs); ++id) {
        auto job = std::make_unique<FakeJob>();
        job->id = id;
        std::tie(job->kind, job->fraction) = jobs[id];
        job->run = [&](const auto& ids) { return outcome_(batches.emplace_back(ids)); };
        job->finish = [this, id](const absl::Status& status) {
          EXPECT_TRUE(codes_.emplace(id, status.code()).second) << "finished twice";
        };
        scheduler.Submit(std::move(job), submitter_);
      }
      queued.count_down();
    }
    EXPECT_EQ(codes_.size(), jobs.size());
    return batches;
  }

  std::function<absl::Status(const std::vector<int>&)> outcome_ = [](const auto&) {
    return absl::OkStatus();
  };
  std::map<int, absl::StatusCode> codes_;
  bool device_survives_ = true;
  int fatal_errors_ = 0;
};

TEST_F(SchedulerTest, BatchesWhatMatchesAndFitsOldestFirst) {
  EXPECT_EQ(RunQueued({{'a', 0.5}, {'b', 0.1}, {'a', 2}, {'a', 0.5}, {'a', 0.1}, {'b', 0.1}}),
            (Batches{{0, 3}, {1, 5}, {2}, {4}}));
}

TEST_F(SchedulerTest, BatchingCanBeTurnedOff) {
  EXPECT_EQ(RunQueued({{'a', 0.1}, {'a', 0.1}}, /*batching=*/false), (Batches{{0}, {1}}));
}

TEST_F(SchedulerTest, OnlyTheJobThatExhaustsMemoryFails) {
  outcome_ = [](const std::vector<int>& ids) {
    if (std::ranges::count(ids, 1) > 0) throw std::bad_alloc();
    return absl::OkStatus();
  };
  EXPECT_EQ(RunQueued({{'a', 0.1}, {'a', 0.1}, {'a', 0.1}}), (Batches{{0, 1, 2}, {0}, {1}, {2}}));
  EXPECT_EQ(codes_[0], absl::StatusCode::kOk);
  EXPECT_EQ(codes_[1], absl::StatusCode::kResourceExhausted);
  EXPECT_EQ(codes_[2], absl::StatusCode::kOk);
  EXPECT_EQ(fatal_errors_, 0);
}

TEST_F(SchedulerTest, ReportsALostDevice) {
  device_survives_ = false;
  outcome_ = [](const auto&) { return absl::InternalError("lost"); };
  RunQueued({{'a', 0.1}, {'a', 0.1}});
  EXPECT_EQ(codes_[1], absl::StatusCode::kInternal);
  EXPECT_EQ(fatal_errors_, 1);
}

TEST_F(SchedulerTest, AnErrorThatTheDeviceSurvivesCostsOnlyItsBatch) {
  outcome_ = [](const std::vector<int>& ids) {
    if (ids[0] == 1) throw std::runtime_error("a bug");
    return ids[0] == 0 ? absl::InternalError("a launch failed") : absl::OkStatus();
  };
  RunQueued({{'a', 1}, {'a', 1}, {'a', 1}});
  EXPECT_EQ(codes_[0], absl::StatusCode::kAborted);
  EXPECT_EQ(codes_[1], absl::StatusCode::kAborted);
  EXPECT_EQ(codes_[2], absl::StatusCode::kOk);
  EXPECT_EQ(fatal_errors_, 0);
}

TEST_F(SchedulerTest, ACallThatWaitsForAnAdvancingOneIsNoHang) {
  FakeBackend backend(2);
  std::atomic<int> hangs = 0;
  std::latch advancing(1);
  {
    Scheduler scheduler(
        backend, {.on_device_lost = [&](const absl::Status&) { ++hangs; }, .hang_seconds = 0.5});
    auto slow = std::make_unique<FakeJob>(), waiting = std::make_unique<FakeJob>();
    slow->run = [&, job = slow.get()](const auto&) {
      for (int i = 0; i < 300; ++i) {
        job->heartbeat->Beat();
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
      }
      return advancing.count_down(), absl::OkStatus();
    };
    waiting->run = [&](const auto&) { return advancing.wait(), absl::OkStatus(); };
    scheduler.Submit(std::move(slow), submitter_);
    scheduler.Submit(std::move(waiting), submitter_);
  }
  EXPECT_EQ(hangs, 0);
}

TEST_F(SchedulerTest, ShortCallsOfOthersDoNotHideAHang) {
  FakeBackend backend(2);
  std::latch found(1);
  Scheduler scheduler(backend, {.on_device_lost = [&](const absl::Status&) { found.count_down(); },
                                .hang_seconds = 0.5});
  auto stuck = std::make_unique<FakeJob>();
  stuck->run = [&](const auto&) { return found.wait(), absl::OkStatus(); };
  scheduler.Submit(std::move(stuck), submitter_);
  while (!scheduler.device_lost()) {
    auto quick = std::make_unique<FakeJob>();
    quick->run = [job = quick.get()](const auto&) {
      return job->heartbeat->Beat(), absl::OkStatus();
    };
    scheduler.Submit(std::move(quick), submitter_);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_GT(scheduler.counts().jobs, 2);
}

TEST_F(SchedulerTest, WorkersRunAtTheSameTime) {
  FakeBackend backend(3);
  std::latch all_running(4);
  Scheduler scheduler(backend, {});
  for (int i = 0; i < 3; ++i) {
    auto job = std::make_unique<FakeJob>();
    job->run = [&](const auto&) { return all_running.arrive_and_wait(), absl::OkStatus(); };
    scheduler.Submit(std::move(job), submitter_);
  }
  all_running.arrive_and_wait();
  EXPECT_EQ(scheduler.counts().batches, 3);
}

// Each job must find exactly the writes that were submitted before it, and no writer at work.
TEST_F(SchedulerTest, ObjectsSeeTheirJobsInOrder) {
  struct Object {
    AccessOrder order;
    int submitted_writes = 0;
    std::atomic<int> writes = 0;
  };
  constexpr int kJobs = 5000;
  std::array<Object, 6> objects;
  std::atomic<int> finished = 0;
  {
    FakeBackend backend(4);
    Scheduler scheduler(backend, {});
    std::mt19937 random(1);
    for (int i = 0; i < kJobs; ++i) {
      const size_t first = random() % objects.size();
      Object &read = objects[first],
             &written = objects[(first + 1 + random() % 5) % objects.size()];
      auto job = std::make_unique<FakeJob>();
      job->fraction = 0.4;
      job->Reads(read.order);
      job->Reads(read.order);
      job->Writes(written.order);
      job->run = [](const auto&) { return absl::OkStatus(); };
      job->finish = [&, of_read = read.submitted_writes,
                     of_written = written.submitted_writes++](const absl::Status&) {
        EXPECT_EQ(written.writes++, of_written);
        std::this_thread::yield();
        EXPECT_EQ(read.writes, of_read);
        ++finished;
      };
      scheduler.Submit(std::move(job), submitter_);
    }
  }
  EXPECT_EQ(finished, kJobs);
}

TEST_F(SchedulerTest, ReadersOfOneObjectRunTogetherOnceItsWriterHasEnded) {
  AccessOrder order;
  std::latch queued(1), readers(3);
  FakeBackend backend(3);
  Scheduler scheduler(backend, {});
  auto writer = std::make_unique<FakeJob>();
  writer->Writes(order);
  writer->run = [&](const auto&) { return queued.wait(), absl::OkStatus(); };
  scheduler.Submit(std::move(writer), submitter_);
  for (int i = 0; i < 3; ++i) {
    auto reader = std::make_unique<FakeJob>();
    reader->Reads(order);
    reader->run = [&](const auto&) { return readers.arrive_and_wait(), absl::OkStatus(); };
    scheduler.Submit(std::move(reader), submitter_);
  }
  queued.count_down();
  readers.wait();
  EXPECT_EQ(scheduler.counts().batches, 4);
}

TEST_F(SchedulerTest, ABacklogDelaysOnlyItsOwner) {
  FakeBackend backend(1);
  std::latch running(1), queued(1);
  std::string order;
  {
    Submitter flooder, modest;
    Scheduler scheduler(backend, {});
    const auto submit = [&](Submitter& submitter, char name) {
      auto job = std::make_unique<FakeJob>();
      job->run = [&, name](const auto&) {
        if (order.empty()) running.count_down();
        queued.wait();
        return order += name, absl::OkStatus();
      };
      scheduler.Submit(std::move(job), submitter);
    };
    for (int i = 0; i < 6; ++i) submit(flooder, 'f');
    running.wait();
    for (int i = 0; i < 2; ++i) submit(modest, 'M');
    queued.count_down();
  }
  EXPECT_EQ(order, "fMfMffff");
}

TEST_F(SchedulerTest, ALongJobMakesWayAndIsFinishedOnce) {
  FakeBackend backend(1);
  std::string events;
  {
    Scheduler scheduler(backend, {});
    auto slow = std::make_unique<FakeJob>(), quick = std::make_unique<FakeJob>();
    slow->run = [&, job = slow.get()](const auto&) {
      job->is_paused = events.empty();
      while (job->is_paused && !job->ShouldYield()) std::this_thread::yield();
      events += "slice, ";
      return absl::OkStatus();
    };
    slow->finish = [&](const absl::Status&) { events += "end"; };
    quick->run = [&](const auto&) { return events += "other, ", absl::OkStatus(); };
    scheduler.Submit(std::move(slow), submitter_);
    scheduler.Submit(std::move(quick), submitter_);
  }
  EXPECT_EQ(events, "slice, other, slice, end");
}

TEST_F(SchedulerTest, APausedJobKeepsItsTurnOnWhatItWrites) {
  FakeBackend backend(1);
  AccessOrder array;
  std::latch queued(1);
  std::string events;
  {
    Scheduler scheduler(backend, {});
    const auto submit = [&](char name, int slices, bool writes, bool reads) {
      auto job = std::make_unique<FakeJob>();
      if (writes) job->Writes(array);
      if (reads) job->Reads(array);
      job->run = [&, name, slices, self = job.get()](const auto&) mutable {
        queued.wait();
        self->is_paused = --slices > 0;
        return events += name, absl::OkStatus();
      };
      scheduler.Submit(std::move(job), submitter_);
    };
    submit('W', 3, /*writes=*/true, /*reads=*/true);
    submit('r', 2, /*writes=*/false, /*reads=*/true);
    submit('w', 1, /*writes=*/true, /*reads=*/false);
    submit('-', 1, /*writes=*/false, /*reads=*/false);
    queued.count_down();
  }
  EXPECT_EQ(events, "W-WWrrw");
}

TEST_F(SchedulerTest, LongJobsTakeTurnsOnOneWorker) {
  FakeBackend backend(3);
  std::latch queued(1);
  std::string events;
  {
    Scheduler scheduler(backend, {});
    for (const char name : {'a', 'b'}) {
      auto job = std::make_unique<FakeJob>();
      job->takes_long = true;
      job->run = [&, name, slices = 3, self = job.get()](const auto&) mutable {
        queued.wait();
        self->is_paused = --slices > 0;
        return events += name, absl::OkStatus();
      };
      scheduler.Submit(std::move(job), submitter_);
    }
    queued.count_down();
  }
  EXPECT_EQ(events, "ababab");
}

}  // namespace
}  // namespace rankmux::server
