// The CP2K shim and `rankmux doctor`, with mock builds of CP2K and mock GPUs.

#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

using ::testing::AllOf;

// What a step of mock_cp2k prints, by who has computed it.
const std::string kByRankmux = "15.7496\n", kByCp2k = "-1.0000\n";

class ShimTest : public ::testing::Test {
 protected:
  std::unique_ptr<Process> Start(const Words& arguments, const Words& environment = {}) const {
    return node_.Start(Words{"run", "--cp2k"} + arguments,
                       Words{"CUDA_VISIBLE_DEVICES=0"} + environment);
  }
  Outcome Run(const Words& arguments, const Words& environment = {}) const {
    Outcome outcome = Start(arguments, environment)->Wait();
    EXPECT_TRUE(Eventually([&] { return node_.IsClean(); }));
    return outcome;
  }
  Outcome Doctor(const Words& arguments, const Words& environment = {}) const {
    return node_.Run(Words{"doctor"} + arguments, Words{"CUDA_VISIBLE_DEVICES=0"} + environment);
  }

  // Two ranks must say it once and go on. With --strict they must stop.
  void ExpectFallback(const Words& environment, const std::string& cause,
                      const std::string& out) const {
    const Outcome outcome =
        Run({"--", "sh", "-c", "tests/mocks/mock_cp2k && tests/mocks/mock_cp2k"}, environment);
    EXPECT_THAT(outcome, Succeeds());
    EXPECT_EQ(outcome.out, out + out);
    EXPECT_EQ(Occurrences(outcome.err, cause), 1) << outcome.err;
    EXPECT_THAT(Run({"--strict", "--", "tests/mocks/mock_cp2k"}, environment), Exits(1, cause));
  }

  const Node node_{Node::Gpus::kMock};
};

TEST_F(ShimTest, ServesEveryKnownRelease) {
  for (const std::string version : {"2023.2", "2025.1 (Development Version)", "2026.2"}) {
    const Outcome outcome =
        Run({"--strict", "--", "tests/mocks/mock_cp2k"}, {"MOCK_VERSION=" + version});
    EXPECT_THAT(outcome, Exits(0, "rankmux: served 6 calls on Mock GPU"));
    EXPECT_EQ(outcome.out, kByRankmux + kByRankmux);
  }
}

// The newer two fail their trial, since the mock's results are wrong without MOCK_RIGHT.
TEST_F(ShimTest, LeavesOtherReleasesAlone) {
  for (const std::string version : {"9.1", "2023.1", "2026.2 (Development Version)", "2027.1"}) {
    ExpectFallback({"MOCK_VERSION=" + version}, "this is CP2K version " + version,
                   kByCp2k + kByCp2k);
  }
}

TEST_F(ShimTest, ServesANewerReleaseThatPassesItsTrial) {
  for (const std::string version : {"2026.2 (Development Version)", "2027.1"}) {
    const Outcome outcome = Run({"--strict", "--", "tests/mocks/mock_cp2k"},
                                {"MOCK_VERSION=" + version, "MOCK_RIGHT=1"});
    EXPECT_THAT(outcome, Exits(0, "served 6 calls"));
    EXPECT_EQ(Occurrences(outcome.err, "--try-release"), 1);
    EXPECT_EQ(outcome.out, kByRankmux + kByRankmux);
  }
}

TEST_F(ShimTest, ATrialThatCrashesCostsNoJob) {
  ExpectFallback({"MOCK_VERSION=2027.1", "MOCK_CRASH=1"}, "are not those that the shim knows",
                 kByCp2k + kByCp2k);
}

TEST_F(ShimTest, ANewerReleaseKeepsTheGridWorkAfterADifference) {
  const std::string twice = "31.4992\n";
  ExpectFallback({"MOCK_VERSION=2027.1", "MOCK_RIGHT=1", "MOCK_DRIFT=1"},
                 "does not give CP2K's own result", twice + twice);
}

TEST_F(ShimTest, AFlagTriesWhatCannotBeChecked) {
  const auto served = [&](const Words& flags) {
    return Run(flags + Words{"--dbm", "all", "--", "tests/mocks/mock_dbm"}, {"MOCK_VERSION=2027.1"})
        .err;
  };
  EXPECT_THAT(served({}), HasSubstr("declined (unknown release)"));
  EXPECT_THAT(served({"--try-release"}), HasSubstr("took 100% of DBM's"));
}

TEST_F(ShimTest, OnlyAListPastALimitIsLeftToCp2k) {
  ExpectFallback({"MOCK_RADIUS=1000"}, "radius is 1000", kByCp2k + kByRankmux);
  EXPECT_THAT(Run({"--", "tests/mocks/mock_cp2k"}, {"MOCK_RADIUS=1000"}).err,
              AllOf(HasSubstr("served 3 calls"), HasSubstr("; 3 left to the CPU")));
}

TEST_F(ShimTest, GoesOnIfTheDaemonCannotStart) {
  ExpectFallback({"CUDA_VISIBLE_DEVICES=wrong"}, "fails its self-test", kByCp2k + kByCp2k);
  ExpectFallback({"CUDA_VISIBLE_DEVICES=busy"}, "the device is busy", kByCp2k + kByCp2k);
}

TEST_F(ShimTest, GoesOnWithoutASocketDirectory) {
  ExpectFallback({"TMPDIR=/no/such/folder"}, "cannot make the socket directory", kByCp2k + kByCp2k);
}

TEST_F(ShimTest, GoesOnIfTheDaemonDies) {
  for (const int deaths : {3, 4}) {
    const Gate gate;
    const auto job = Start({"--", "tests/mocks/mock_cp2k", gate.path()});
    ASSERT_TRUE(Eventually([&] { return !job->Output().empty(); }));
    for (int i = 0; i < deaths; ++i) node_.KillDaemon();
    gate.Open();
    const Outcome outcome = job->Wait();
    const bool for_good = deaths == 4;
    EXPECT_THAT(outcome, Exits(0, for_good ? "; 3 left to the CPU" : "served 6 calls"));
    EXPECT_EQ(Occurrences(outcome.err, "the daemon has died"), deaths);
    EXPECT_EQ(Occurrences(outcome.err, "CP2K does the work itself from here on"), for_good ? 1 : 0);
    EXPECT_EQ(outcome.out, kByRankmux + (for_good ? kByCp2k : kByRankmux));
  }
}

TEST_F(ShimTest, AFailedDeviceCostsNoCall) {
  const Outcome outcome = Run({"--strict", "--", "tests/mocks/mock_cp2k"},
                              {"CUDA_MOCK_FAULT=" + WriteFile("fault", "fail once")});
  EXPECT_THAT(outcome, Exits(0, "the daemon was restarted: the mock GPU has failed"));
  EXPECT_EQ(outcome.out, kByRankmux + kByRankmux);
}

TEST_F(ShimTest, WithoutAGpuItServesOnlyIfAsked) {
  const Words no_gpu = {"CUDA_VISIBLE_DEVICES="};
  ExpectFallback(no_gpu, "there is no GPU", kByCp2k + kByCp2k);
  ExpectFallback({"CUDA_VISIBLE_DEVICES=,"}, "there is no GPU", kByCp2k + kByCp2k);
  EXPECT_EQ(Run({"--backend", "cpu", "--", "tests/mocks/mock_cp2k"}, no_gpu).out,
            kByRankmux + kByRankmux);
}

TEST_F(ShimTest, WarnsOfABuildThatOpensTheGpu) {
  ExpectFallback({"MOCK_GPU=1"}, "opens the GPU itself", kByRankmux + kByRankmux);
  const Outcome doctor = Doctor({"--cp2k", "tests/mocks/mock_cp2k"}, {"MOCK_GPU=1"});
  EXPECT_EQ(doctor.status, 1);
  EXPECT_THAT(doctor.out, HasSubstr("opens the GPU itself"));
}

TEST_F(ShimTest, WarnsOfAStaticBuildBeforeItRuns) {
  const Gate gate;
  const auto job =
      Start({"--", "sh", "-c", R"(tests/mocks/mock_cp2k_static "$0" 2>&1)", gate.path()});
  EXPECT_TRUE(Eventually([&] { return job->Output().ends_with(kByCp2k); }));
  EXPECT_THAT(job->Output(), HasSubstr("static build, which cannot be interposed"));
  gate.Open();
  EXPECT_THAT(job->Wait(), Succeeds());
  const Outcome strict = Run({"--strict", "--", "tests/mocks/mock_cp2k_static"});
  EXPECT_THAT(strict, Exits(1, "cannot be interposed"));
  EXPECT_EQ(strict.out, "");

  const std::filesystem::path folder = NewFolder();
  std::filesystem::copy("tests/mocks/without_loader", folder / "cp2k.ssmp");
  const Words command = {"--", "/bin/echo", "cp2k.ssmp"}, path = {"PATH=" + folder.string()};
  EXPECT_THAT(Run(command, path), Exits(0, "cp2k.ssmp is a static build"));
  EXPECT_EQ(Run(Words{"--strict"} + command, path).out, "");

  const Outcome doctor = Doctor({"--cp2k", "tests/mocks/mock_cp2k_static"});
  EXPECT_EQ(doctor.status, 1);
  EXPECT_THAT(doctor.out, AllOf(HasSubstr("cannot be interposed"), HasSubstr("cp2k-builds.md")));
}

// "wrapped" was linked by the recipe of release 1.0.0.
TEST_F(ShimTest, ServesAStaticBuildThatWasRelinked) {
  for (const std::string way : {"wrapped", "archive_first", "archive_last"}) {
    const std::string program = "tests/mocks/mock_cp2k_" + way;
    EXPECT_EQ(Run({"--strict", "--", program}).out, kByRankmux + kByRankmux) << way;
    EXPECT_EQ(Run({"--", program}, {"MOCK_RADIUS=1000"}).out, kByCp2k + kByRankmux) << way;
    EXPECT_EQ(node_.Run({"run", "--backend", "cpu", "--", program}).out, kByRankmux + kByRankmux);
    EXPECT_THAT(Doctor({"--cp2k", program}), Succeeds()) << way;
  }
}

TEST_F(ShimTest, IsInertInOtherProgramsAndStartsNoThread) {
  const Outcome shell =
      Process({"sh", "-c", "echo fine"}, {"LD_PRELOAD=" + Installed("lib/librankmux_cp2k.so")})
          .Wait();
  EXPECT_EQ(shell.out + shell.err, "fine\n");

  const Gate gate;
  const auto job =
      Start({"--", "sh", "-c", R"(echo $$; exec tests/mocks/mock_cp2k "$0")", gate.path()});
  ASSERT_TRUE(Eventually([&] { return job->Output().ends_with(kByRankmux); }));
  EXPECT_THAT(ReadFile("/proc/" + std::to_string(std::stoi(job->Output())) + "/status"),
              HasSubstr("\nThreads:\t1\n"));
  gate.Open();
  EXPECT_THAT(job->Wait(), Succeeds());
}

TEST_F(ShimTest, RecordsWhatCp2kComputes) {
  const std::string folder = NewFolder() / "new";
  EXPECT_EQ(Run({"--record", folder, "--", "tests/mocks/mock_cp2k"}).out, kByRankmux + kByRankmux);
  const Words files = FilesIn(folder, ".safetensors");
  ASSERT_EQ(files.size(), 2);
  EXPECT_THAT(Rankmux({"replay", files[0]}), Exits(1, "is off by"))
      << "the mock's results are wrong";
}

TEST_F(ShimTest, DoctorGivesRemedies) {
  EXPECT_THAT(Doctor({"--cp2k", "tests/mocks/mock_cp2k"}), Succeeds());
  EXPECT_THAT(Doctor({"--cp2k", "true"}), Exits(2, "names no CP2K version"));
  EXPECT_THAT(Doctor({"--cp2k", "./missing"}), Exits(2, "No such file"));
  EXPECT_THAT(Doctor({"--cp2k", "tests/mocks/mock_cp2k"}, {"MOCK_VERSION=2023.1"}).out,
              HasSubstr("remedy: use a release"));
  EXPECT_THAT(Doctor({"--cp2k", "tests/mocks/mock_cp2k"}, {"MOCK_VERSION=2027.1"}).out,
              HasSubstr("--try-release"));
  EXPECT_THAT(Doctor({}, {"CUDA_VISIBLE_DEVICES=weak"}).out, HasSubstr("FP64 is weak"));
  EXPECT_THAT(Doctor({}, {"CUDA_VISIBLE_DEVICES=0"}).out, HasSubstr("mockFFT is libmockfft.so"));
  EXPECT_THAT(Doctor({}, {"CUDA_VISIBLE_DEVICES=bare"}).out,
              HasSubstr("remedy: mockFFT is not installed"));
  EXPECT_THAT(Doctor({}, {"CUDA_VISIBLE_DEVICES="}).out, HasSubstr("there is no GPU"));
  EXPECT_THAT(Process({"sh", "-c", R"(ulimit -l 64; exec "$0" doctor)", node_.rankmux()},
                      {"TMPDIR=" + node_.temporary().string()})
                  .Wait()
                  .out,
              HasSubstr("memlock limit is 64 KiB"));

  const std::filesystem::path smi =
      WriteFile("nvidia-smi", "#!/bin/sh\necho 'GPU-busy, 4321, python'\n");
  std::filesystem::permissions(smi, std::filesystem::perms::owner_all);
  const Outcome held =
      Doctor({}, {"CUDA_VISIBLE_DEVICES=busy", "PATH=" + smi.parent_path().string()});
  EXPECT_EQ(held.status, 1);
  EXPECT_THAT(held.out,
              AllOf(HasSubstr("mode is exclusive"), HasSubstr("held by process 4321, python")));
}

}  // namespace
}  // namespace rankmux::testing
