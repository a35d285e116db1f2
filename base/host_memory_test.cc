#include "base/host_memory.h"

#include <fstream>
#include <map>
#include <string>

#include "gtest/gtest.h"

namespace rankmux {
namespace {

uint64_t AvailableWith(std::map<std::string, std::string> files) {
  const std::filesystem::path root = testing::TempDir() + "/root";
  std::filesystem::remove_all(root);
  files["proc/meminfo"] = "MemTotal:   900 kB\nMemFree: 1 kB\nMemAvailable:   100 kB\n";
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  return AvailableHostBytes(root);
}

TEST(HostMemoryTest, WithoutALimitItIsTheNodes) {
  EXPECT_EQ(
      AvailableWith({{"proc/self/cgroup", "0::/job\n"}, {"sys/fs/cgroup/job/memory.max", "max\n"}}),
      102400);
}

TEST(HostMemoryTest, AnyEnclosingGroupBindsAndFileCachesAreFree) {
  EXPECT_EQ(AvailableWith({{"proc/self/cgroup", "0::/job/step\n"},
                           {"sys/fs/cgroup/job/step/memory.max", "max\n"},
                           {"sys/fs/cgroup/job/memory.max", "5000\n"},
                           {"sys/fs/cgroup/job/memory.stat", "anon 1000\nfile 3000\nshmem 200\n"}}),
            3800);
}

TEST(HostMemoryTest, ReadsTheFirstVersionOfGroups) {
  EXPECT_EQ(AvailableWith({{"proc/self/cgroup", "5:cpuset:/\n4:memory:/job\n"},
                           {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000\n"},
                           {"sys/fs/cgroup/memory/job/memory.stat", "rss 1\ntotal_rss 900\n"}}),
            4100);
}

}  // namespace
}  // namespace rankmux
