#include "server/scheduler.h"

#include <array>
#include <atomic>
#include <latch>
#include <map>
#include <new>
#include <random>

#include "gtest/gtest.h"

namespace rankmux::server {
namespace {

using Batches = std::vector<std::vector<int>>;

class FakeBackend final : public Backend {
 public:
  explicit FakeBackend(int workers) : workers_(workers) {}

  std::string device_name() const override { return "fake"; }
  int concurrency() const override { return workers_; }
  Worker NewWorker() override { return {}; }
  absl::StatusOr<Ceilings> MeasureCeilings() override { return Ceilings(); }

 private:
  int workers_;
};

struct FakeJob final : Job {
  using Job::IsInTheWay;
  using Job::Reads;
  using Job::Writes;
  bool Matches(const Job& other) const override {
    return static_cast<const FakeJob&>(other).kind == kind;
  }
  double size() const override { return fraction; }
  bool paused() const override { return is_paused; }
  absl::Status Run(Worker& /*worker*/, std::span<Job* const> batch) override {
    std::vector<int> ids;
    for (const Job* job : batch) ids.push_back(static_cast<const FakeJob*>(job)->id);
    return run(ids);
  }
  void Finish(const absl::Status& status, const Times& /*times*/) override { finish(status); }

  int id = 0;
  char kind = 0;
  double fraction = 1;
  bool is_paused = false;
  std::function<absl::Status(const std::vector<int>&)> run;
  std::function<void(const absl::Status&)> finish = [](const absl::Status&) {};
};

class SchedulerTest : public testing::Test {
 protected:
  Share share_;

  // Queues jobs of these kinds and sizes while the only worker is busy, then lets them run.
  Batches RunQueued(const std::vector<std::pair<char, double>>& jobs, bool batching = true) {
    FakeBackend backend(1);
    std::latch queued(1);
    Batches batches;
    {
      Scheduler scheduler(backend, {batching, [&](const absl::Status&) { ++fatal_errors_; }});
      auto blocker = std::make_unique<FakeJob>();
      blocker->run = [&](const auto&) { return queued.wait(), absl::OkStatus(); };
      scheduler.Submit(std::move(blocker), share_);
      for (int id = 0; id < std::ssize(jobs); ++id) {
        auto job = std::make_unique<FakeJob>();
        job->id = id;
        std::tie(job->kind, job->fraction) = jobs[id];
        job->run = [&](const auto& ids) { return outcome_(batches.emplace_back(ids)); };
        job->finish = [this, id](const absl::Status& status) {
          EXPECT_TRUE(codes_.emplace(id, status.code()).second) << "finished twice";
        };
        scheduler.Submit(std::move(job), share_);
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
  outcome_ = [](const auto&) { return absl::InternalError("lost"); };
  RunQueued({{'a', 0.1}, {'a', 0.1}});
  EXPECT_EQ(codes_[1], absl::StatusCode::kInternal);
  EXPECT_EQ(fatal_errors_, 1);
}

TEST_F(SchedulerTest, WorkersRunAtTheSameTime) {
  FakeBackend backend(3);
  std::latch all_running(4);
  Scheduler scheduler(backend, {});
  for (int i = 0; i < 3; ++i) {
    auto job = std::make_unique<FakeJob>();
    job->run = [&](const auto&) { return all_running.arrive_and_wait(), absl::OkStatus(); };
    scheduler.Submit(std::move(job), share_);
  }
  all_running.arrive_and_wait();
  EXPECT_EQ(scheduler.counts().batches, 3);
}

// Each job must find exactly the writes that were submitted before it, and no writer at work.
TEST_F(SchedulerTest, ObjectsSeeTheirJobsInOrder) {
  struct Object {
    Turns turns;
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
      job->Reads(read.turns);
      job->Reads(read.turns);
      job->Writes(written.turns);
      job->run = [](const auto&) { return absl::OkStatus(); };
      job->finish = [&, of_read = read.submitted_writes,
                     of_written = written.submitted_writes++](const absl::Status&) {
        EXPECT_EQ(written.writes++, of_written);
        std::this_thread::yield();
        EXPECT_EQ(read.writes, of_read);
        ++finished;
      };
      scheduler.Submit(std::move(job), share_);
    }
  }
  EXPECT_EQ(finished, kJobs);
}

TEST_F(SchedulerTest, ReadersOfOneObjectRunTogetherOnceItsWriterHasEnded) {
  Turns turns;
  std::latch queued(1), readers(3);
  FakeBackend backend(3);
  Scheduler scheduler(backend, {});
  auto writer = std::make_unique<FakeJob>();
  writer->Writes(turns);
  writer->run = [&](const auto&) { return queued.wait(), absl::OkStatus(); };
  scheduler.Submit(std::move(writer), share_);
  for (int i = 0; i < 3; ++i) {
    auto reader = std::make_unique<FakeJob>();
    reader->Reads(turns);
    reader->run = [&](const auto&) { return readers.arrive_and_wait(), absl::OkStatus(); };
    scheduler.Submit(std::move(reader), share_);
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
    Share flooder, modest;
    Scheduler scheduler(backend, {});
    const auto submit = [&](Share& share, char name) {
      auto job = std::make_unique<FakeJob>();
      job->run = [&, name](const auto&) {
        if (order.empty()) running.count_down();
        queued.wait();
        return order += name, absl::OkStatus();
      };
      scheduler.Submit(std::move(job), share);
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
      while (job->is_paused && !job->IsInTheWay()) std::this_thread::yield();
      events += "slice, ";
      return absl::OkStatus();
    };
    slow->finish = [&](const absl::Status&) { events += "end"; };
    quick->run = [&](const auto&) { return events += "other, ", absl::OkStatus(); };
    scheduler.Submit(std::move(slow), share_);
    scheduler.Submit(std::move(quick), share_);
  }
  EXPECT_EQ(events, "slice, other, slice, end");
}

}  // namespace
}  // namespace rankmux::server
