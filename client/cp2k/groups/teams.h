// Where the ranks of a group call are, and which daemon serves which of them.

#ifndef RANKMUX_CLIENT_CP2K_GROUPS_TEAMS_H_
#define RANKMUX_CLIENT_CP2K_GROUPS_TEAMS_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace rankmux::cp2k {

// What a rank tells the others of itself.
struct Member {
  uint64_t node;   // The same for ranks that can reach each other's daemons.
  uint64_t token;  // Of the group that it would lead.
  int32_t world_rank, threads;
  int32_t ranks_on_node, gpus_on_node;  // Of the whole job, as far as it knows.
  int64_t fp32_per_fp64;
  std::array<char, 48> device;  // The id of its own daemon.
};

// A team is some ranks of one node. They send their part of a call to the daemon of their leader.
class Teams {
 public:
  // Further daemons of a node share the teams of the first ones.
  static constexpr int kMostOnNode = 8;

  enum class Split : uint8_t { kByNode, kByDaemon, kByRank };

  struct Team {
    int leader, node;
    int place;  // Among its node's teams.
    std::vector<int> ranks;
  };
  struct Node {
    std::vector<int> ranks, teams;
  };

  Teams() = default;
  Teams(std::span<const Member> members, Split split);

  int size() const { return static_cast<int>(teams_.size()); }
  const Team& operator[](int team) const { return teams_[team]; }
  const std::vector<Node>& nodes() const { return nodes_; }
  bool spans_nodes() const { return nodes_.size() > 1; }
  int TeamOf(int rank) const { return team_of_[rank]; }
  int NodeOf(int rank) const { return teams_[TeamOf(rank)].node; }

  // Which of these ranks receives what `sender` has for all of them.
  static int ReceiverAmong(std::span<const int> ranks, int sender) {
    return ranks[sender % ranks.size()];
  }

  // Which rank holds the data of `rank` on a node. On its own node that is itself.
  int ProxyOf(int rank, int node) const {
    return NodeOf(rank) == node ? rank : ReceiverAmong(nodes_[node].ranks, rank);
  }

 private:
  std::vector<Team> teams_;
  std::vector<Node> nodes_;
  std::vector<int> team_of_;
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GROUPS_TEAMS_H_
