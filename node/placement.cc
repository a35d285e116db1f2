#include "node/placement.h"

#include <algorithm>
#include <numeric>
#include <sstream>
#include <vector>

namespace rankmux::node {

int DistanceBetween(const CpuSet& a, const CpuSet& b, const std::string& tables) {
  if (a.none() || b.none() || (a & b).any()) return 0;
  const CpuSet online = ParseCpuList(FirstLineOf(tables + "/online"));
  std::vector<std::string> nodes;  // A row of distances has one for each.
  for (size_t node = 0; node < online.size(); ++node) {
    if (online[node]) nodes.push_back(tables + "/node" + std::to_string(node));
  }
  const auto has = [](const std::string& node, const CpuSet& cpus) {
    return (ParseCpuList(FirstLineOf(node + "/cpulist")) & cpus).any();
  };
  int least = 256;
  for (const std::string& from : nodes) {
    std::istringstream row(has(from, a) ? FirstLineOf(from + "/distance") : "");
    int distance = 0;
    for (auto to = nodes.begin(); to != nodes.end() && row >> distance; ++to) {
      if (has(*to, b)) least = std::min(least, distance);
    }
  }
  return least;
}

std::optional<size_t> Place(std::span<const int> distances, const LocalTask& task,
                            const TakeSlot& take) {
  if (distances.empty()) return std::nullopt;
  std::vector<size_t> order(distances.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t device) { return distances[device]; });

  // Among the nearest, consecutive ranks start with the same one.
  const int devices = static_cast<int>(order.size()), ranks = task.count.value_or(0);
  const int64_t nearest = std::ranges::count(distances, distances[order[0]]);
  const int64_t turn = int64_t{task.index.value_or(0)} * devices / std::max(ranks, devices);
  std::rotate(order.begin(), order.begin() + turn % nearest, order.begin() + nearest);

  // Each device has an even share of the ranks, rounded as in `turn`. Those slots are tried first.
  const auto share_of = [&](size_t device) {
    const auto first_rank = [&](int64_t of) { return (of * ranks + devices - 1) / devices; };
    return first_rank(static_cast<int64_t>(device) + 1) - first_rank(static_cast<int64_t>(device));
  };
  for (const size_t device : order) {
    for (int number = 0; ranks >= devices && number < share_of(device); ++number) {
      if (take(device, number) == Slot::kTaken) return device;
    }
  }

  // Otherwise it takes the free slot with the lowest number, so that the loads stay even.
  for (int number = 0, occupied = 1; occupied > 0; ++number) {
    occupied = 0;
    for (const size_t device : order) {
      const Slot slot = take(device, number);
      if (slot == Slot::kTaken) return device;
      if (slot == Slot::kOccupied) ++occupied;
    }
  }
  return std::nullopt;
}

}  // namespace rankmux::node
