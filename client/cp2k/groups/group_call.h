// A call that all ranks of a communicator make together. They form teams, each of which one daemon
// serves; see teams.h. MPI does all the waiting. Any rank's failure is that of all, so that no rank
// ever falls back alone. Seams make such calls from one thread only.

#ifndef RANKMUX_CLIENT_CP2K_GROUPS_GROUP_CALL_H_
#define RANKMUX_CLIENT_CP2K_GROUPS_GROUP_CALL_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "client/core/group.h"
#include "client/cp2k/groups/communicator.h"
#include "client/cp2k/groups/machine.h"
#include "client/cp2k/groups/teams.h"
#include "client/cp2k/session.h"

namespace rankmux::cp2k {

// All ranks must make the same calls of this class. Each step ends with an exchange, after which
// failure() is the same for all. Once it is set, later steps do nothing, and send nothing.
class GroupCall {
 public:
  // REQUIRES: IsInReach(communicator).
  GroupCall(Kind kind, const Communicator& communicator)
      : kind_(kind), communicator_(communicator) {}

  // The first step. It returns what describe(record) has filled in on each rank, even after a
  // failure. describe may return a reason to decline the call. Each rank also makes sure that its
  // daemon can do `engine`'s kind of work. Each node is then a team.
  template <class Record, class Describe>
  std::vector<Record> Survey(const char* engine, Describe describe) {
    struct Message {
      Record record;
      Member member;
    } own = {};
    std::optional<Reason> reason = Reason::kNoMemory;
    TryAllocating([&] { reason = describe(own.record); });
    own.member = Introduce(engine, reason);
    std::vector<Record> records;
    for (const Message& message : Exchange(reason, own)) {
      records.push_back(message.record);
      members_.push_back(message.member);
    }
    FormTeams();
    return records;
  }

  // After the survey. The teams may be replaced until the next step.
  const Machine& machine() const { return machine_; }
  const Teams& teams() const { return teams_; }
  Teams TeamsIf(Teams::Split split) const { return {members_, split}; }
  void SetTeams(Teams teams) { teams_ = std::move(teams); }

  const Communicator& communicator() const { return communicator_; }
  int rank() const { return communicator_.rank(); }
  const Teams::Team& team() const { return teams_[teams_.TeamOf(rank())]; }
  const Teams::Node& node() const { return teams_.nodes()[team().node]; }
  bool is_leader() const { return team().leader == rank(); }

  // Each rank calls work(the group of its team), and all get what each has returned.
  template <class Work, class Record = std::invoke_result_t<Work, const client::Group&>>
  std::vector<Record> Step(Work work) {
    if (failure_) return {};
    Record own = {};
    const std::optional<Reason> reason =
        InGroup(team(), [&](const client::Group& group) { own = work(group); });
    return Exchange(reason, own);
  }

  // Each rank calls work(group), and then show(team, its group) for each team of its node.
  void StepOnNode(const std::function<void(const client::Group&)>& work,
                  const std::function<void(const Teams::Team&, const client::Group&)>& show);

  // Sends for_teams[i] to the leader of this node's team i. A leader gets the records of the node's
  // ranks, in order, and other ranks get none.
  template <class Record>
  std::vector<Record> TellLeaders(std::span<const Record> for_teams) const {
    if (failure_) return {};
    std::vector<Record> records(is_leader() ? node().ranks.size() : 0);
    Communicator::Messages messages(communicator_);
    for (size_t i = 0; i < for_teams.size(); ++i)
      messages.Send(teams_[node().teams[i]].leader, for_teams.subspan(i, 1));
    for (size_t i = 0; i < records.size(); ++i)
      messages.Receive(node().ranks[i], std::span(&records[i], 1));
    messages.Exchange();
    return records;
  }

  // Each leader calls work(group, records), which fills in a record for each rank of the call. Each
  // rank gets the records that are meant for it, one from each team.
  template <class Record, class Work>
  std::vector<Record> Lead(Work work) {
    if (failure_) return {};
    struct Message {
      Verdict verdict;
      Record record;
    };
    std::vector<Message> sent(communicator_.size()), received(teams_.size());
    if (is_leader()) {
      std::vector<Record> records(sent.size());
      const Verdict verdict = VerdictOf(
          InGroup(team(), [&](const client::Group& group) { work(group, std::span(records)); }));
      for (size_t i = 0; i < sent.size(); ++i) sent[i] = {verdict, records[i]};
    }
    Communicator::Messages messages(communicator_);
    for (int i = 0; i < communicator_.size() && is_leader(); ++i)
      messages.Send(i, std::span(&sent[i], 1));
    for (int i = 0; i < teams_.size(); ++i)
      messages.Receive(teams_[i].leader, std::span(&received[i], 1));
    messages.Exchange(Communicator::Wait::kLong);
    std::vector<Record> records;
    for (const Message& message : received) {
      Note(message.verdict, /*has_led=*/true);
      records.push_back(message.record);
    }
    return records;
  }

  // For the work of a step: shared memory of at least this size, which the rank keeps from call to
  // call under this number. What it held is lost if it has to grow.
  static constexpr int kBuffers = 3;
  static std::span<std::byte> Buffer(size_t bytes, int number = 0);

  // For the summary.
  void CountNetworkBytes(uint64_t received) const;
  void CountBusBytes(uint64_t bytes) const;

  const std::optional<Reason>& failure() const { return failure_; }

 private:
  using Verdict = int64_t;  // A Reason, or -1.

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

  // Describes this rank for the survey. Unless there is a `reason` already, it sets one if the
  // rank's daemon cannot or should not serve the call.
  Member Introduce(const char* engine, std::optional<Reason>& reason) const;
  void FormTeams();

  // Joins the team's group if need be, and calls `work`.
  std::optional<Reason> InGroup(const Teams::Team& team,
                                const std::function<void(const client::Group&)>& work) const;

  // Takes in one rank's verdict. `has_led` is whether the leaders have sent their requests, after
  // which a lost daemon may still write to the buffers.
  void Note(Verdict verdict, bool has_led);

  const Kind kind_;
  const Communicator& communicator_;
  std::vector<Member> members_;
  Machine machine_;
  Teams teams_;
  std::optional<Reason> failure_;
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GROUPS_GROUP_CALL_H_
