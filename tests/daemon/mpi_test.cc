// The MPI example, built with mpicc against the installation and started by mpirun.

#include "tests/support/sanitizer.h"
#include "tests/support/triples_case.h"

namespace rankmux::testing {
namespace {

namespace fs = std::filesystem;

class MpiTest : public ::testing::Test {
 protected:
  void SetUp() override {
    const char* prefix = std::getenv("RANKMUX_TEST_CP2K");
    if (prefix == nullptr) GTEST_SKIP() << "RANKMUX_TEST_CP2K is not set, so there is no MPI";
    bin_ = fs::path(prefix) / "bin";
    const char* compiler = std::getenv("CC");
    ASSERT_THAT(
        Process({bin_ / "mpicc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-o", program_,
                 "examples/triples_mpi.c", "-I" + Installed("include"), "-L" + Installed("lib"),
                 "-Wl,-rpath," + Installed("lib"), "-l:librankmux.so.1",
                 kSanitized ? "-fsanitize=address,undefined" : "-fno-sanitize=all"},
                {std::string("OMPI_CC=") + (compiler != nullptr ? compiler : "cc")})
            .Wait(),
        Succeeds());
  }

  Outcome Run(int ranks, const TriplesCase& job, const Words& launcher,
              const Words& environment) const {
    return Process(Words{bin_ / "mpirun", "-n", std::to_string(ranks)} + launcher +
                       Words{program_, job.json["no"].dump(), job.json["nv"].dump(),
                             job.json["field"], job.folder},
                   LocalMpi(program_.parent_path()) + environment +
                       Words{"LSAN_OPTIONS=detect_leaks=0"})
        .Wait();
  }

  static void ExpectEnergies(const Outcome& outcome, const TriplesCase& job) {
    ASSERT_THAT(outcome, Succeeds());
    const auto after = [&](const std::string& label) {
      return std::stod(outcome.out.substr(outcome.out.find(label) + label.size()));
    };
    EXPECT_NEAR(after("Energy:"), job.energy(), kTolerance);
    ASSERT_EQ(Occurrences(outcome.out, "Energy"), job.with_ct() ? 2 : 1);
    if (job.with_ct()) {
      EXPECT_NEAR(after("Energy (cT):"), job.json["energy_ct"], kTolerance);
    }
  }

  fs::path bin_;
  const fs::path program_ = NewFolder() / "triples_mpi";
};

TEST_F(MpiTest, OneRankAndEightGiveTheSameEnergy) {
  const TriplesCase water;
  const RunningDaemon daemon;
  for (const int ranks : {1, 8}) ExpectEnergies(Run(ranks, water, {}, daemon.environment()), water);
  EXPECT_EQ(daemon.Status()["requests"], (1 + 1) + (1 + 8))
      << "one load for each run, and the parts";
}

TEST_F(MpiTest, RanksOnTwoGpusLoadOneCopyEach) {
  REQUIRE_FULL_DATA(data);
  const TriplesCase job(data / "triples/nh3_ct_complex");
  const Node node(Node::Gpus::kMock);
  ExpectEnergies(
      Run(4, job, {node.rankmux(), "run", "--"},
          {"CUDA_VISIBLE_DEVICES=0,1", "RANKMUX_DIR=" + (NewFolder() / "sockets").string()}),
      job);
}

}  // namespace
}  // namespace rankmux::testing
