#include "client/cp2k/dbm/shard.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "client/cp2k/accounts.h"
#include "client/cp2k/dbm/batch_seam.h"
#include "client/cp2k/dbm/costs.h"
#include "client/cp2k/session.h"

namespace rankmux::cp2k {
namespace {

constexpr size_t kMaxJournalTasks = 1 << 20;

rankmux_multiply_task Widen(const dbm::Task& task) {
  return {task.m, task.n, task.k, 0, task.offset_a, task.offset_b, task.offset_c};
}

dbm::Task Narrow(const rankmux_multiply_task& task) {
  return {task.m,
          task.n,
          task.k,
          static_cast<int>(task.offset_a),
          static_cast<int>(task.offset_b),
          static_cast<int>(task.offset_c)};
}

}  // namespace

bool ServedShard::TryBatch(const std::shared_ptr<Tick>& tick, std::span<const dbm::Task> tasks,
                           double alpha, int options) {
  if (journal_tasks_ + tasks.size() > kMaxJournalTasks) Commit();
  const Attempt sent = TryDaemon(Kind::kDbm, [&](const Client& client) {
    const Tick::Resident& packs = tick->Upload(client);
    const size_t extent = Dbm().DataOf(shard_).extent();
    if (!increment_) {
      increment_ = client.CreateArray(extent);
    } else if (extent > length_) {
      increment_->Grow(extent);
    }
    length_ = extent;

    auto copy = client.Allocate<rankmux_multiply_task>(tasks.size());
    std::ranges::transform(tasks, copy.begin(), Widen);
    journal_.reserve(journal_.size() + 1);  // So that push_back cannot fail after the send.
    Request request = increment_->MultiplyAsync(alpha, packs.a, packs.b, copy);
    journal_.push_back({tick, alpha, options, std::move(copy), std::move(request)});
    journal_tasks_ += tasks.size();
  });
  // The batch counts as served only once its result has been added.
  sent ? CountServed(Kind::kDbm, 0, sent.seconds) : CountDeclined(Kind::kDbm, *sent.failure);
  return !sent.failure;
}

void ServedShard::Commit() {
  if (!increment_) return;
  const Attempt committed =
      TryDaemon(Kind::kDbm, [&, &increment = *increment_](const Client& client) {
        for (Entry& entry : journal_) entry.request.Wait();
        const rankmux::Buffer values = client.Allocate(length_);
        increment.Read(values);
        original::allocate_promised(shard_);
        double* c = Dbm().DataOf(shard_).data;
        std::transform(values.begin(), values.end(), c, c, std::plus());
      });
  if (committed) {
    CountServed(Kind::kDbm, journal_.size(), committed.seconds);
  } else {
    for (const Entry& entry : journal_) {
      Redo(entry);
      CountDeclined(Kind::kDbm, *committed.failure);
    }
  }
  journal_.clear();
  journal_tasks_ = 0;
  increment_.reset();
}

void ServedShard::Redo(const Entry& entry) const {
  std::vector<dbm::Task> tasks(entry.tasks.size());
  std::ranges::transform(entry.tasks, tasks.begin(), Narrow);
  const dbm::Pack a = entry.tick->CopyOfA(), b = entry.tick->CopyOfB();
  original::process_batch(static_cast<int>(tasks.size()), tasks.data(), entry.alpha, &a, &b, shard_,
                          entry.options);
  RunCounters::OfThisProcess().dbm_flops_served -= BatchCosts(tasks).flops;
}

}  // namespace rankmux::cp2k
