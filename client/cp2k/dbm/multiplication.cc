// Follows a multiplication of DBM through its ticks, and decides where each batch runs. Nothing
// reads C before the last tick has ended, so the daemon may lag behind until then.

#include <algorithm>
#include <memory>
#include <span>
#include <unordered_map>

#include "base/mutex.h"
#include "client/cp2k/accounts.h"
#include "client/cp2k/dbm/batch_seam.h"
#include "client/cp2k/dbm/costs.h"
#include "client/cp2k/dbm/recorder.h"
#include "client/cp2k/dbm/shard.h"
#include "client/cp2k/groups/roster.h"
#include "client/cp2k/session.h"

namespace rankmux::cp2k {
namespace {

// The shards' journals keep the packs of earlier ticks alive. Past this size they are committed.
constexpr int64_t kMaxKeptDoubles = int64_t{1} << 25;

class Multiplication {
 public:
  void StartTick(const dbm::Pack& a, const dbm::Pack& b, bool last) {
    if (tick_ != nullptr) kept_doubles_ += tick_->doubles();
    if (kept_doubles_ > kMaxKeptDoubles) Commit();
    tick_ = std::make_shared<Tick>(a, b);
    last_tick_ = last;
    const MutexLock lock(mutex_);
    for (auto& [shard, state] : shards_) state.plan = {};
  }

  void End() {
    Commit();
    tick_ = nullptr;
    recorder_.EndMultiplication();
    const MutexLock lock(mutex_);
    shards_.clear();
  }

  // False if CP2K has to do the batch.
  bool TryBatch(std::span<const dbm::Task> tasks, double alpha, const dbm::Pack& a,
                const dbm::Pack& b, void* shard, int options) {
    const Batches policy = BatchPolicy::current();
    if (tick_ == nullptr) {  // In this build, the shim does not see the ticks.
      if (policy == Batches::kOffered) CountDeclined(Kind::kDbm, Reason::kUnknownRelease);
      return false;
    }
    recorder_.Offer(tasks, alpha, a, b, shard, options);
    if (policy == Batches::kUncounted) return false;
    const BatchCosts costs(tasks);
    RunCounters::OfThisProcess().dbm_flops += costs.flops;
    if (policy == Batches::kKept) return false;

    ShardState& state = StateOf(shard);
    const bool more = std::ssize(tasks) == Dbm().layouts->dbm_full_batch;
    const bool gains = !tasks.empty() && Gains(state, costs, more, shard);
    if (!tasks.empty() && !gains) CountDeclined(Kind::kDbm, Reason::kTooSmall);
    const bool sent = gains && state.served.TryBatch(tick_, tasks, alpha, options);
    if (sent) RunCounters::OfThisProcess().dbm_flops_served += costs.flops;

    // Here each thread commits its own shard. End would commit them all on one thread.
    if (last_tick_ && !more) state.served.Commit();
    return sent;
  }

 private:
  // Whether one shard's batches go to the daemon in this tick.
  struct Plan {
    bool offloads = false;
    double forgone_seconds = 0;  // What offloading would have saved so far.
  };

  struct ShardState {
    explicit ShardState(void* shard) : served(shard) {}

    ServedShard served;
    Plan plan;
  };

  ShardState& StateOf(void* shard) {
    const MutexLock lock(mutex_);
    return shards_.try_emplace(shard, shard).first->second;
  }

  // Whether offloading pays from this batch on. After a full batch `more` follow, and they are
  // expected to be as much work as the shard has had in this tick.
  bool Gains(ShardState& state, const BatchCosts& costs, bool more, void* shard) const {
    const DbmSettings& settings = Dbm();
    Plan& plan = state.plan;
    if (plan.offloads || settings.offloads_all) return true;
    plan.forgone_seconds += costs.SavedSeconds();
    const double gain = costs.SavedSeconds() + (more ? plan.forgone_seconds : 0);
    const double price =
        PackSeconds(tick_->doubles(), settings.num_threads != nullptr ? settings.num_threads() : 1,
                    ranks_) +
        (state.served.has_increment() ? 0 : CommitSeconds(settings.DataOf(shard).extent(), ranks_));
    plan.offloads = gain > price;
    return plan.offloads;
  }

  void Commit() {
    const MutexLock lock(mutex_);
    for (auto& [shard, state] : shards_) state.served.Commit();
    kept_doubles_ = 0;
  }

  const int ranks_ = std::max(1, RanksOnNode() / GpusOnNode());
  std::shared_ptr<Tick> tick_;
  bool last_tick_ = false;
  int64_t kept_doubles_ = 0;
  DbmRecorder recorder_;

  Mutex mutex_;
  // Within a tick, each value belongs to the thread that works on its shard.
  std::unordered_map<void*, ShardState> shards_ ABSL_GUARDED_BY(mutex_);
};

// DBM runs one multiplication at a time.
Multiplication& Current() {
  static auto* multiplication = new Multiplication();
  return *multiplication;
}

}  // namespace

bool NextServedTick(dbm::Iterator* iterator, dbm::Pack** a, dbm::Pack** b) {
  if (!original::next_tick(iterator, a, b)) {
    Current().End();
    return false;
  }
  Current().StartTick(**a, **b, iterator->next_tick == iterator->nticks);
  return true;
}

void ProcessServedBatch(int ntasks, const dbm::Task* tasks, double alpha, const dbm::Pack* a,
                        const dbm::Pack* b, void* shard, int options) {
  if (Dbm().Verifies(options) ||
      !Current().TryBatch(std::span(tasks, ntasks), alpha, *a, *b, shard, options)) {
    original::process_batch(ntasks, tasks, alpha, a, b, shard, options);
  }
}

}  // namespace rankmux::cp2k
