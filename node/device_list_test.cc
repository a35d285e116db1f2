// The file that launchers and ranks of different releases share.

#include "node/device_list.h"

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "node/run_counters.h"
#include "node/shared_counters.h"

namespace rankmux::node {
namespace {

using ::testing::ElementsAre;
using ::testing::Optional;

std::string ChooseJobDirectory() {
  setenv("RANKMUX_DIR", (testing::TempDir() + "/job").c_str(), 1);
  return "";
}

RunCounters& CountersIn(const std::string& path) {
  ReserveFile(path, RunCounters::kBytes);
  return MapCounters<RunCounters>(path);
}

class DeviceListTest : public testing::Test {
 protected:
  void Append(const std::string& text) const { std::ofstream(file_.path(), std::ios::app) << text; }

  std::string Contents() const {
    return (std::ostringstream() << std::ifstream(file_.path()).rdbuf()).str();
  }

  std::optional<std::vector<std::string>> ListOf(const char* launcher) const {
    setenv(RunCounters::kVariable, file_.path().c_str(), 1);
    setenv(kLauncherVariable, launcher, 1);
    const auto devices = AwaitDeviceList();
    if (!devices) return std::nullopt;
    std::vector<std::string> ids;
    for (const ListedDevice& device : *devices) ids.push_back(device.id + device.cpus);
    return ids;
  }

  const LockFile file_{ChooseJobDirectory(), "counters"};
  RunCounters& counters_ = CountersIn(file_.path());
};

TEST_F(DeviceListTest, TheCpusNearADeviceHaveALineThatTheFirstReleaseSkips) {
  EndDeviceList(file_, {{12, "GPU-a", "Some GPU", "0-3,8"}, {12, "GPU-b", "Some GPU"}});
  EXPECT_THAT(Contents(), testing::HasSubstr("\n12/1@0-3,8\n"));
  EXPECT_THAT(ListOf("12"), Optional(ElementsAre("GPU-a0-3,8", "GPU-b")));
}

TEST_F(DeviceListTest, CountersAndListsLieWhereTheFirstReleaseHasThem) {
  counters_.served = 1;
  counters_.queue_seconds = 2;
  counters_.transfer_seconds = 3;
  counters_.kernel_seconds = 4;
  counters_.left_to_cpu = 5;
  counters_.dbm_flops = 6;
  counters_.dbm_flops_served = 7;
  counters_.cp2k_ranks = 8;
  counters_.IsFirst(RunCounters::Warning::kNotRecorded);
  EndDeviceList(file_, {{12, "GPU-a", "Some GPU"}});

  const struct {
    uint64_t served = 1;
    double seconds[3] = {2, 3, 4};
    uint64_t left_to_cpu = 5;
    double flops[2] = {6, 7};
    uint32_t ranks = 8, warnings = 64;
  } first_release;
  EXPECT_EQ(Contents(), std::string(reinterpret_cast<const char*>(&first_release), 64) +
                            "12/1 GPU-a Some GPU\n");
}

TEST_F(DeviceListTest, ReadsTheFirstReleaseAndSkipsLaterVersions) {
  Append("11 GPU-a Old GPU\n12/2 near GPU-b\n13/3,GPU-c\n");
  EndDeviceList(file_, {{14, "GPU-d", "New GPU"}});
  EXPECT_THAT(ReadDeviceLists(file_.file()), ElementsAre(ListedDevice{11, "GPU-a", "Old GPU"},
                                                         ListedDevice{14, "GPU-d", "New GPU"}));
  EXPECT_THAT(ListOf("11"), Optional(ElementsAre("GPU-a")));
  EXPECT_EQ(ListOf("12"), std::nullopt);
  EXPECT_EQ(ListOf("13"), std::nullopt);
  EXPECT_THAT(ListOf("14"), Optional(ElementsAre("GPU-d")));
  EXPECT_THAT(ListOf("15"), Optional(ElementsAre()));
}

}  // namespace
}  // namespace rankmux::node
