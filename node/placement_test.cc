#include "node/placement.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace rankmux::node {
namespace {

using ::testing::ElementsAre;
using Distances = std::vector<int>;

// The device of each rank, if they come in a random order.
std::vector<size_t> PlaceAll(int ranks, const std::function<Distances(int rank)>& distances,
                             int seed, bool knows_count = true) {
  std::vector<int> order(ranks);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, std::mt19937(seed));
  std::set<std::pair<size_t, int>> slots;
  std::vector<size_t> devices(ranks);
  for (const int rank : order) {
    devices[rank] =
        Place(distances(rank), knows_count ? LocalTask{rank, ranks} : LocalTask(),
              [&](size_t device, int number) {
                return slots.emplace(device, number).second ? Slot::kTaken : Slot::kOccupied;
              })
            .value_or(99);
  }
  return devices;
}

TEST(PlacementTest, RanksTakeTheNearestInAnyOrderOfArrival) {
  Distances first_socket = {21, 21, 0, 0}, second_socket = {0, 0, 21, 21};
  for (int seed = 0; seed < 20; ++seed) {
    EXPECT_THAT(PlaceAll(
                    8, [&](int r) { return r < 4 ? first_socket : second_socket; }, seed),
                ElementsAre(2, 2, 3, 3, 0, 0, 1, 1));
    EXPECT_THAT(PlaceAll(
                    8, [&](int r) { return r % 2 == 0 ? first_socket : second_socket; }, seed),
                ElementsAre(2, 0, 3, 1, 2, 0, 3, 1));
    EXPECT_THAT(
        PlaceAll(7, [](int) { return Distances(3); }, seed), ElementsAre(0, 0, 0, 1, 1, 2, 2));
    EXPECT_THAT(PlaceAll(2, [](int) { return Distances(4); }, seed), ElementsAre(0, 1));
    EXPECT_THAT(PlaceAll(1, [&](int) { return first_socket; }, seed), ElementsAre(2));
  }
}

TEST(PlacementTest, LoadsAreEvenWhereverTheRanksRun) {
  for (int seed = 0; seed < 200; ++seed) {
    const int devices = 1 + seed % 8, ranks = 1 + seed % 37;
    const auto distances = [&](int rank) {
      std::mt19937 random(seed % 2 == 0 ? seed : seed + rank);
      Distances each(devices);
      for (int& distance : each) distance = static_cast<int>(random() % 3);
      return each;
    };
    std::vector<int> loads(devices);
    for (const size_t device : PlaceAll(ranks, distances, seed, seed % 3 != 0)) ++loads.at(device);
    EXPECT_LE(std::ranges::max(loads) - std::ranges::min(loads), 1) << seed;
  }
}

TEST(PlacementTest, DistancesComeFromTheKernelsTables) {
  const std::string tables = testing::TempDir() + "/nodes";
  const std::map<std::string, std::string> files = {
      {"online", "0-1,4"},           {"node0/cpulist", "0-3,12"},    {"node1/cpulist", "4-7"},
      {"node4/cpulist", "8-11"},     {"node0/distance", "10 12 32"}, {"node1/distance", "12 10 32"},
      {"node4/distance", "32 32 10"}};
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = std::filesystem::path(tables) / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << "\n";
  }
  const auto distance = [&](const char* a, const char* b) {
    return DistanceBetween(ParseCpuList(a), ParseCpuList(b), tables);
  };
  EXPECT_EQ(distance("12", "0-3,12"), 0);
  EXPECT_EQ(distance("12", "4-7"), 12);
  EXPECT_EQ(distance("12", "8-11"), 32);
  EXPECT_EQ(distance("12", ""), 0);
}

TEST(LocalTaskTest, EachStarterIsUnderstood) {
  const auto task_with = [](const std::map<std::string, std::string>& variables) {
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
    const LocalTask task = ThisLocalTask();
    for (const auto& [name, value] : variables) unsetenv(name.c_str());
    return std::array{task.index.value_or(-1), task.count.value_or(-1)};
  };
  EXPECT_THAT(task_with({}), ElementsAre(-1, -1));
  EXPECT_THAT(task_with({{"OMPI_COMM_WORLD_LOCAL_RANK", "3"},
                         {"OMPI_COMM_WORLD_LOCAL_SIZE", "8"},
                         {"SLURM_LOCALID", "0"},
                         {"SLURM_STEP_TASKS_PER_NODE", "1(x4)"}}),
              ElementsAre(3, 8));
  EXPECT_THAT(task_with({{"MPI_LOCALRANKID", "1"}, {"MPI_LOCALNRANKS", "2"}}), ElementsAre(1, 2));
  EXPECT_THAT(task_with({{"PALS_LOCAL_RANKID", "5"}, {"PALS_LOCAL_SIZE", "12"}}),
              ElementsAre(5, 12));
  EXPECT_THAT(task_with({{"JSM_NAMESPACE_LOCAL_RANK", "0"}, {"JSM_NAMESPACE_LOCAL_SIZE", "6"}}),
              ElementsAre(0, 6));
  EXPECT_THAT(
      task_with({{"FLUX_TASK_LOCAL_ID", "2"}, {"FLUX_JOB_SIZE", "10"}, {"FLUX_JOB_NNODES", "3"}}),
      ElementsAre(2, 4));
  for (const auto& [node, count] : {std::pair("0", 16), {"2", 16}, {"3", 9}, {"5", 4}, {"6", -1}}) {
    EXPECT_THAT(task_with({{"SLURM_LOCALID", "1"},
                           {"SLURM_NODEID", node},
                           {"SLURM_STEP_TASKS_PER_NODE", "16(x3),9,4(x2)"}}),
                ElementsAre(1, count));
  }
  EXPECT_THAT(task_with({{"MPI_LOCALRANKID", "1"}, {"MPI_LOCALNRANKS", "many"}}),
              ElementsAre(1, -1));
}

}  // namespace
}  // namespace rankmux::node
