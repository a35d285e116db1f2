// The real data and the self-test on each back end that has a device here, and how one is chosen.

#include <filesystem>
#include <string>

#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ContainsRegex;

class EveryBackend : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (const Outcome listed = ListDevices(GetParam()); listed.status != 0)
      GTEST_SKIP() << listed.err;
  }

  static Outcome Run(const std::string& verb, const Words& arguments) {
    return Rankmux(Words{verb, "--backend", GetParam()} + arguments);
  }
};

INSTANTIATE_TEST_SUITE_P(, EveryBackend, ::testing::ValuesIn(kBackends),
                         [](const auto& info) { return info.param; });

TEST_P(EveryBackend, PassesItsSelfTest) {
  const Outcome outcome = Run("doctor", {"--self-test"});
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.out, HasSubstr("agrees with the reference on complex (T) and (cT)"));
}

TEST_P(EveryBackend, MatchesCp2k) {
  REQUIRE_FULL_DATA(data);
  EXPECT_THAT(Run("replay", FilesIn(data / "grid", ".safetensors")), Succeeds());
  EXPECT_THAT(Run("replay", FilesIn(data / "multiply", ".safetensors")), Succeeds());
  EXPECT_THAT(Run("replay", FilesIn(data / "public/cp2k_sample_tasks", ".task")), Succeeds());
}

// The environment in which PoCL passes for another device; see tests/mocks/disguise_opencl.c.
Words As(const std::string& disguise) {
  return {"LD_PRELOAD=" + fs::absolute("tests/mocks/libdisguise_opencl.so").string(),
          "OCL_DISGUISE=" + disguise,
          "CUDA_VISIBLE_DEVICES=", "RANKMUX_DIR=" + (NewFolder() / "sockets").string()};
}

TEST(OpenCl, AutoTakesAGpuButNoProcessor) {
  const auto chosen = [](const std::string& disguise) {
    return nlohmann::json::parse(ListDevices("auto", As(disguise)).out);
  };
  EXPECT_EQ(chosen("")["backend"], "cpu");
  EXPECT_THAT(chosen("")["why_no_gpu"], HasSubstr("opencl: no device is a GPU"));
  EXPECT_EQ(chosen("gpu")["backend"], "opencl");
  EXPECT_EQ(chosen("gpu no_fp64")["backend"], "cpu");
}

TEST(OpenCl, TheUserHearsWhyAFasterBackendIsPassedOver) {
  const Node node(Node::Gpus::kDisguised);
  // Each command has a folder of its own, since the daemon of one may outlast it.
  const auto old_driver = [] { return As("gpu nvidia") + Words{"CUDA_VISIBLE_DEVICES=old"}; };
  const std::string cause = "the driver is old; update it", file = NewFolder() / "summary";
  const Outcome run = node.Run({"run", "--summary", file, "--", "true"}, old_driver());
  EXPECT_EQ(Occurrences(run.err, cause), 2) << "at the start, and in the summary: " << run.err;
  EXPECT_THAT(nlohmann::json::parse(ReadFile(file))["passed_over"], HasSubstr(cause));
  EXPECT_THAT(node.Run({"replay", SmallCapture("nmr")}, old_driver()), Exits(0, cause));
  EXPECT_THAT(node.Run({"doctor"}, old_driver()).out,
              ContainsRegex("warning +opencl serves in place of cuda.*\n +remedy: update it"));
  EXPECT_THAT(node.Run({"doctor"}, As("gpu")).out, ::testing::Not(HasSubstr("in place of")));

  const fs::path root = NewFolder() / "without HIP";
  fs::copy("install", root, fs::copy_options::recursive);
  fs::remove(root / "lib/rankmux/librankmux_hip.so");
  EXPECT_THAT(Process({root / "bin/rankmux", "doctor"}, As("gpu amd")).Wait().out,
              ContainsRegex("remedy: build it .*/share/rankmux/hip/build.sh"));
}

TEST(OpenCl, RanksThatEachSeeOneGpuGetTheirOwn) {
  const Node node(Node::Gpus::kDisguised);
  const Words gpu = As("gpu");
  const Gate gate;
  std::vector<std::unique_ptr<Process>> ranks;
  for (const std::string bus : {"3b", "af"}) {
    ranks.push_back(
        node.Start(Words{"run", "--"} + gate.Before({"true"}), gpu + Words{"OCL_BUS=" + bus}));
    const std::string id = "OCL-0000-" + bus + "-00-0";
    EXPECT_EQ(node.Status(gpu + Words{"RANKMUX_DEVICES=" + id})["device_id"], id);
  }
  const nlohmann::json by_former_id = node.Status(gpu + Words{"RANKMUX_DEVICES=OCL-0"});
  EXPECT_EQ(by_former_id["device_id"], "OCL-0000-3b-00-0");
  EXPECT_EQ(by_former_id["daemons"].size(), 2);
  gate.Open();
  for (const auto& rank : ranks) EXPECT_THAT(rank->Wait(), Succeeds());
}

TEST(Survey, IsMadeOnceForTheRanksThatSeeTheSameGpus) {
  const Node node(Node::Gpus::kMock);
  const std::string log = NewFolder() / "surveys";
  const Gate gate;
  std::vector<std::unique_ptr<Process>> ranks;
  for (const std::string gpus : {"a,b", "a,b", "c", "a,b", "c"}) {
    ranks.push_back(node.Start(
        Words{"run", "--", "sh", "-c", R"(echo "$RANKMUX_LISTED_DEVICES"; "$@")", "-"} +
            gate.Before({"tests/mocks/c_rank"}),
        {"CUDA_VISIBLE_DEVICES=" + gpus, "PMIX_NAMESPACE=step", "CUDA_MOCK_SURVEYS=" + log}));
  }
  for (const auto& rank : ranks) ASSERT_TRUE(Eventually([&] { return !rank->Output().empty(); }));
  EXPECT_EQ(ranks[3]->Output() + ranks[4]->Output(), "GPU-a,GPU-b\nGPU-c\n");
  gate.Open();
  for (const auto& rank : ranks) EXPECT_THAT(rank->Wait(), Succeeds());
  EXPECT_EQ(ReadFile(log), "survey\nsurvey\n");
}

TEST(OpenCl, ADeviceWithoutFp64IsRefusedByName) {
  const nlohmann::json device =
      nlohmann::json::parse(ListDevices("opencl", As("")).out)["devices"][0];
  const std::string refusal = device["name"].get<std::string>() + " has no FP64";
  EXPECT_THAT(ListDevices("opencl", As("no_fp64")), Exits(1, refusal));
  EXPECT_THAT(Process({Installed("bin/rankmuxd"), "--backend", "opencl", "--device", device["id"]},
                      As("no_fp64"))
                  .Wait(),
              Exits(1, refusal));
}

TEST(OpenCl, KernelsAreCompiledOnceAndABadCacheCostsNoJob) {
  const fs::path cache = NewFolder();
  const auto multiply = [](const std::string& disguise, const fs::path& folder) {
    return Node().Run({"replay", "--backend", "opencl", SmallCapture("rpa_h2o4_cut")},
                      As(disguise) + Words{"XDG_CACHE_HOME=" + folder.string(),
                                           "POCL_CACHE_DIR=" + ::testing::TempDir() + "pocl"});
  };
  EXPECT_THAT(multiply("no_compiler", cache), Exits(1, "this device has no compiler"));
  EXPECT_THAT(multiply("", cache), Succeeds());
  EXPECT_THAT(multiply("no_compiler", cache), Succeeds());

  const Words files = FilesIn(cache / "rankmux/opencl", "");
  ASSERT_EQ(files.size(), 1);
  fs::resize_file(files[0], fs::file_size(files[0]) / 2);
  EXPECT_THAT(multiply("", cache), Succeeds());
  EXPECT_THAT(multiply("no_compiler", cache), Succeeds());
  EXPECT_THAT(multiply("", files[0]), Succeeds()) << "no folder can be made in a file";
}

TEST(SelfTest, ADeviceThatFailsItServesNoOne) {
  const Node node(Node::Gpus::kMock);
  const Words wrong = {"CUDA_VISIBLE_DEVICES=wrong"};
  const Outcome doctor = node.Run({"doctor", "--self-test"}, wrong);
  EXPECT_EQ(doctor.status, 1);
  EXPECT_THAT(doctor.out,
              ContainsRegex("problem +Mock GPU fails its self-test of grid work: element"));
  EXPECT_THAT(node.Run({"replay", SmallCapture("nmr")}, wrong), Exits(1, "fails its self-test"));
}

TEST(SelfTest, UntestedHardwareServesOnceItHasPassed) {
  const Outcome outcome = Node().Run({"replay", SmallCapture("nmr")}, As("gpu"));
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.out, HasSubstr("by the opencl back end"));
}

}  // namespace
}  // namespace rankmux::testing
