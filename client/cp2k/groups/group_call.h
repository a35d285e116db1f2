// A call that all ranks of a communicator make together, and that one daemon serves: the leader's.
// MPI does all the waiting. Any rank's failure is that of all, so that no rank ever falls back
// alone. Seams make such calls from one thread only.

#ifndef RANKMUX_CLIENT_CP2K_GROUPS_GROUP_CALL_H_
#define RANKMUX_CLIENT_CP2K_GROUPS_GROUP_CALL_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "client/core/group.h"
#include "client/cp2k/groups/communicator.h"
#include "client/cp2k/session.h"

namespace rankmux::cp2k {

// All ranks must make the same calls of this class. Each step ends with an exchange, after which
// failure() is the same for all. Once it is set, later steps do nothing, and send nothing.
class GroupCall {
 public:
  // `leader` is from LeaderOf.
  GroupCall(Kind kind, const Communicator& communicator, int leader);

  // The first step. It returns what describe(record) has filled in on each rank, even after a
  // failure of the daemon. describe may return a reason to decline the call. The leader meanwhile
  // makes sure that its daemon can do `engine`'s kind of work, and has a group for the others to
  // join.
  template <class Record, class Describe>
  std::vector<Record> Survey(const char* engine, Describe describe) {
    struct Message {
      Record record;
      Invitation invitation;
    } own = {};
    std::optional<Reason> reason = Reason::kNoMemory;
    TryAllocating([&] { reason = describe(own.record); });
    if (!reason && communicator_.is_leader()) reason = Invite(engine, own.invitation);
    const std::vector<Message> all = Exchange(reason, own);
    invitation_ = all[0].invitation;
    std::vector<Record> records;
    records.reserve(all.size());
    for (const Message& message : all) records.push_back(message.record);
    return records;
  }

  // Each rank calls work(group), and all get what each has returned.
  template <class Work, class Record = std::invoke_result_t<Work, const client::Group&>>
  std::vector<Record> Step(Work work) {
    if (failure_) return {};
    Record own = {};
    const std::optional<Reason> reason =
        InGroup([&](const client::Group& group) { own = work(group); });
    return Exchange(reason, own);
  }

  // The leader alone calls work(group, records), with a record for each rank. Each rank gets its
  // own.
  template <class Record, class Work>
  Record Lead(Work work) {
    if (failure_) return {};
    static_assert(sizeof(Record) >= sizeof(Verdict));
    std::vector<Record> records(communicator_.size() + 1);  // The last holds the verdict.
    if (communicator_.is_leader()) {
      const Verdict verdict = VerdictOf(InGroup([&](const client::Group& group) {
        work(group, std::span(records).first(communicator_.size()));
      }));
      std::memcpy(static_cast<void*>(&records.back()), &verdict, sizeof verdict);
    }
    communicator_.Broadcast(std::span(records));
    Verdict verdict = 0;
    std::memcpy(&verdict, &records.back(), sizeof verdict);
    Note(verdict, /*has_led=*/true);
    return records[communicator_.rank()];
  }

  // For the work of a step: shared memory of at least this size, which the rank keeps from call to
  // call. What it held is lost if it has to grow.
  std::span<std::byte> Buffer(size_t bytes) const;

  const std::optional<Reason>& failure() const { return failure_; }

 private:
  using Verdict = int64_t;  // A Reason, or -1.

  struct Invitation {
    uint64_t token;
    std::array<char, 120> device;
  };

  template <class Record>
  std::vector<Record> Exchange(std::optional<Reason> reason, const Record& own) {
    struct Message {
      Verdict verdict;
      Record record;
    };
    std::vector<Record> records;
    for (const Message& message : communicator_.AllGather(Message{VerdictOf(reason), own})) {
      Note(message.verdict, /*has_led=*/false);
      records.push_back(message.record);
    }
    return records;
  }

  static Verdict VerdictOf(std::optional<Reason> reason) {
    return reason ? static_cast<Verdict>(*reason) : -1;
  }
  static void TryAllocating(const std::function<void()>& work);

  std::optional<Reason> Invite(const char* engine, Invitation& invitation);

  // Joins the leader's group if need be, and calls `work`.
  std::optional<Reason> InGroup(const std::function<void(const client::Group&)>& work);

  void Note(Verdict verdict, bool has_led);

  const Kind kind_;
  const Communicator& communicator_;
  const int leader_;
  Invitation invitation_ = {};
  const Client* client_ = nullptr;  // Of the leader's daemon, after the first InGroup.
  std::optional<Reason> failure_;
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GROUPS_GROUP_CALL_H_
