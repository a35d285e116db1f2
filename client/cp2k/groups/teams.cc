#include "client/cp2k/groups/teams.h"

#include <algorithm>
#include <map>

namespace rankmux::cp2k {

Teams::Teams(std::span<const Member> members, Split split) : team_of_(members.size()) {
  std::map<uint64_t, int> numbers;
  std::vector<std::vector<decltype(Member::device)>> devices;  // By node.
  for (int rank = 0; rank < std::ssize(members); ++rank) {
    const int number = numbers.try_emplace(members[rank].node, nodes_.size()).first->second;
    nodes_.resize(numbers.size());
    devices.resize(numbers.size());
    Node& node = nodes_[number];

    size_t place = split == Split::kByRank ? node.ranks.size() : 0;
    if (auto& known = devices[number]; split == Split::kByDaemon) {
      place = std::ranges::find(known, members[rank].device) - known.begin();
      if (place == known.size()) known.push_back(members[rank].device);
      place %= kMostOnNode;
    }
    if (place == node.teams.size()) {
      node.teams.push_back(size());
      teams_.push_back({rank, number, static_cast<int>(place)});
    }
    node.ranks.push_back(rank);
    teams_[team_of_[rank] = node.teams[place]].ranks.push_back(rank);
  }

  // A single team uses its leader's GPU, and the subgroups of a node should not all use the same.
  // So the leader's place varies between subgroups, whether their ranks are consecutive or
  // interleaved.
  if (const int first = std::max(0, members[0].world_rank),
      ranks = static_cast<int>(members.size());
      size() == 1) {
    teams_[0].leader = (first / ranks + first % ranks) % ranks;
  }
}

}  // namespace rankmux::cp2k
