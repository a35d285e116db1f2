// The kind dense: seeded calls against the real libraries (see random_dense.cc), and real CP2K
// against the same binary without rankmux.

#include "tests/cp2k/water_fixture.h"

namespace rankmux::testing {
namespace {

using nlohmann::json;
using ::testing::Not;

class DenseTest : public WaterTest {
 protected:
  Words Serving(const Words& flags = {}) const {
    return Launcher(Words{"--offload", "dense=all", "--summary", summary_} + flags);
  }

  // Every call must be served, and pass its first check.
  void ExpectServed(const Cp2kRun& run) {
    SCOPED_TRACE(::testing::PrintToString(run.edits));
    fs::path out;
    ASSERT_THAT(Start(run, Serving({"--strict"}), out)->Wait(), Succeeds()) << ReadFile(out);
    ExpectLikePlain(run, out);
    EXPECT_GT(Dense()["served"], 0);
  }

  json Dense() const { return json::parse(ReadFile(summary_))["kinds"]["dense"]; }

  Outcome RunProgram(const Words& command, const Words& environment = {}) const {
    return Process(command, Words{"RANKMUX_DIR=" + sockets_, "OMP_NUM_THREADS=1"} +
                                LocalMpi(NewFolder()) + environment)
        .Wait();
  }

  Words RandomCalls(int ranks, int count) const {
    return Ranks(ranks) + Words{program_, prefix_ / "lib/libcp2k.so", std::to_string(count)};
  }
  Words SerialCalls(int count) const {
    return {program_, fs::absolute("tests/mocks/libserial_cp2k.so"), std::to_string(count)};
  }

  // On the devices of tests/mocks/mock_gpu.cc.
  json RunOnMock(const std::string& devices, const Cp2kRun& run) {
    const Node node(Node::Gpus::kMock);
    return RunRightly(
        run, {"env", "CUDA_VISIBLE_DEVICES=" + devices, node.rankmux(), "run", "--cp2k",
              "--offload", "dense=all,pw=none,xc=none", "--summary", summary_, "--"})["dense"];
  }

  const std::string program_ = fs::absolute("tests/cp2k/random_dense");
};

Edit Smearing() {
  return In("SCF", "ADDED_MOS 4\n&SMEAR\nMETHOD FERMI_DIRAC\nELECTRONIC_TEMPERATURE 9000\n&END");
}

TEST_F(DenseTest, SeededCallsOnAnyGridGiveWhatTheLibrariesGive) {
  for (const int ranks : {1, 2, 3, 4}) {
    ASSERT_THAT(RunProgram(Serving() + RandomCalls(ranks, 20)), Succeeds()) << ranks;
    json dense = Dense();
    EXPECT_GT(dense["served"], 20 * 2 * 10 * (HasMpi() ? ranks : 0));
    EXPECT_GT(dense["declined"]["no solution"], 0);
    dense["declined"].erase("no solution");
    dense["declined"].erase("unsupported");  // Some reductions are of another type.
    EXPECT_EQ(dense["declined"], json::object());
  }
}

TEST_F(DenseTest, WithoutMpiTheDirectCallsAreServed) {
  const Outcome outcome = RunProgram(Serving({"--verify"}) + SerialCalls(3));
  ASSERT_THAT(outcome, Succeeds());
  EXPECT_EQ(Occurrences(outcome.out, "_\n"), 16);
  EXPECT_LT(Dense()["largest_difference"], 1e-12);

  ASSERT_THAT(RunProgram(Serving() + SerialCalls(30)), Succeeds());
  EXPECT_GT(Dense()["served"], 30 * 2 * 13);
}

TEST_F(DenseTest, AnUnknownReleaseKeepsItsImports) {
  ASSERT_THAT(RunProgram(Serving() + SerialCalls(1), {"MOCK_VERSION=2022.1"}), Succeeds());
  EXPECT_EQ(Dense()["served"], 0);
}

TEST_F(DenseTest, SmearingWithEachWayToReduceTheProblem) {
  int ranks = 0;
  for (const std::string way : {"RESTORE", "REDUCE", "INVERSE", "OFF"})
    ExpectServed(Water(1 + ranks++, {Smearing(), In("SCF", "CHOLESKY " + way)}));
}

TEST_F(DenseTest, KPointsWithAndWithoutGroups) {
  for (const std::string size : {"0", "1", "2"}) {
    ExpectServed(Water(size == "2" ? 4 : 2,
                       {In("DFT", "&KPOINTS\nSCHEME MONKHORST-PACK 2 2 2\nPARALLEL_GROUP_SIZE " +
                                      size + "\n&END KPOINTS")}));
  }
}

TEST_F(DenseTest, EachPreconditionerOfOt) {
  for (const std::string kind :
       {"FULL_ALL", "FULL_SINGLE", "FULL_SINGLE_INVERSE", "FULL_KINETIC", "FULL_S_INVERSE"})
    ExpectServed(Water(2, {In("SCF", "&OT\nPRECONDITIONER " + kind + "\n&END OT")}));
}

std::vector<Edit> Correlated(const std::string& sections) {
  return {
      {"ENERGY_FORCE", "ENERGY"},
      {"&FORCES\n    &END FORCES", ""},
      {"MAX_SCF 3", "MAX_SCF 40"},
      NoStress(),
      NoStressSection(),
      In("XC",
         "&WF_CORRELATION\n" + sections +
             "\n&INTEGRALS\n&WFC_GPW\nCUTOFF 30\nREL_CUTOFF 10\n&END\n&END\n&END WF_CORRELATION")};
}

TEST_F(DenseTest, Mp2AndRpa) {
  ExpectServed(Water(2, Correlated("&RI_MP2\n&END")));
  ExpectServed(Water(2, Correlated("&RI_RPA\nQUADRATURE_POINTS 4\n&END")));
}

TEST_F(DenseTest, SubgroupsThatSolveTheSameEigenproblemKeepIt) {
  if (!HasMpi()) GTEST_SKIP() << "this CP2K has no MPI";
  json dense =
      RunRightly(Water(2, Correlated("&RI_MP2\n&END\n&RI\nDO_SVD\n&END")), Serving())["dense"];
  EXPECT_GT(dense["served"], 0);
  EXPECT_EQ(dense["declined"], json({{"unsupported", 2}}));
}

// The basis is large enough for the cache, and for ELPA where CP2K has it.
TEST_F(DenseTest, TheOverlapsFactorStaysOnTheDevice) {
  const Cp2kRun run = Water(2, {In("CELL", "MULTIPLE_UNIT_CELL 3 3 2"),
                                In("SUBSYS", "&TOPOLOGY\nMULTIPLE_UNIT_CELL 3 3 2\n&END"),
                                {"CUTOFF 60", "CUTOFF 30"},
                                {"MAX_SCF 3", "MAX_SCF 6"},
                                {"1.0E-8", "1.0E-6"}});
  const RunningDaemon daemon({"--backend", backend_});
  RunRightly(run, Words{"env"} + daemon.environment() + Serving({"--strict"}));
  EXPECT_GE(daemon.Status()["usage"]["find_matrices"]["calls"], 12);
  EXPECT_EQ(daemon.Status()["device_bytes"], 0);
}

TEST_F(DenseTest, NumpyInAProgramThatDrivesCp2kIsLeftAlone) {
  const std::string input = WriteFile("job.inp", InputOf(Water(1)));
  const std::string script = R"(
import ctypes, sys
import numpy
cp2k = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
cp2k.cp2k_init()
cp2k.cp2k_run_input(b"job.inp", b"job.out")
for _ in range(int(sys.argv[2])):
    a = numpy.random.default_rng(1).random((200, 200))
    values, vectors = numpy.linalg.eigh(a @ a.T)
    assert numpy.allclose(vectors * values @ vectors.T, a @ a.T)
cp2k.cp2k_finalize()
)";
  const auto served_with = [&](const std::string& products) {
    EXPECT_THAT(
        RunProgram(
            Words{"env", "--chdir", fs::path(input).parent_path()} + Serving() + Ranks(1) +
                Words{prefix_ / "bin/python", "-c", script, prefix_ / "lib/libcp2k.so", products},
            {"CP2K_DATA_DIR=" + (prefix_ / "share/cp2k/data").string()}),
        Succeeds());
    return Dense()["served"];
  };
  if (RunProgram({"env", prefix_ / "bin/python", "-c", "import numpy"}).status != 0)
    GTEST_SKIP() << "this prefix has no NumPy";
  const json alone = served_with("0");
  EXPECT_GT(alone, 0);
  EXPECT_EQ(served_with("3"), alone);
}

TEST_F(DenseTest, AutoHasTheLibrariesLoadedBeforeItSendsACall) {
  if (!HasMpi()) GTEST_SKIP() << "this CP2K has no MPI";
  const auto requests_for = [&](const Words& sizes) {
    const Node node(Node::Gpus::kMock);
    const std::string then_status = R"("$@" >&2 || exit
        until "$0" status --json | grep -qw dense_call; do sleep 0.05; done; "$0" status --json)";
    const Outcome outcome = RunProgram(
        Words{"env", "CUDA_VISIBLE_DEVICES=0", node.rankmux(), "run", "--cp2k", "--summary",
              summary_, "--", "sh", "-c", then_status, node.rankmux()} +
        Ranks(2) +
        Words{fs::absolute("tools/bench/dense/dense_calls"), prefix_ / "lib/libcp2k.so"} + sizes);
    EXPECT_THAT(outcome, Succeeds());
    const json usage = json::parse(outcome.out)["usage"]["dense_call"];
    EXPECT_EQ(usage["failures"], 0);
    return usage["calls"].get<int>();
  };
  EXPECT_EQ(requests_for({"256"}), 1);
  EXPECT_EQ(Dense()["served"], 0);

  const int requests = requests_for({"256", "256", "256", "256"});
  EXPECT_GT(requests, 1);
  EXPECT_EQ(Dense()["served"], 2 * (requests - 1));
}

TEST_F(DenseTest, AMissingLibraryIsToldOnce) {
  json dense = RunOnMock("bare", Water(2));
  EXPECT_EQ(dense["served"], 0);
  EXPECT_GT(dense["declined"]["no library"], 0);
  EXPECT_EQ(Occurrences(messages_, "mockBLAS is not installed"), 1) << messages_;
  EXPECT_THAT(messages_, HasSubstr("to serve more, install"));
}

TEST_F(DenseTest, AWrongResultIsNeverUsed) {
  EXPECT_GT(RunOnMock("skewed", Water(2))["declined"]["results differ"], 0);
  EXPECT_EQ(Occurrences(messages_, "a dense call does not give CP2K's own result"), 1) << messages_;
}

TEST_F(DenseTest, RanksOfAnotherDaemonJoinTheLeaders) {
  Cp2kRun run = Water(2);
  run.wraps_each_rank = true;
  json dense = RunOnMock("0,1", run);
  EXPECT_GT(dense["served"], 0);
  EXPECT_EQ(dense["declined"], json::object());
}

TEST_F(DenseTest, ADaemonThatIsKilledAtAnyPointOfACallCostsOnlyTime) {
  if (!HasMpi()) GTEST_SKIP() << "this CP2K has no MPI";
  for (int exchange = 40; exchange < 46; ++exchange) {
    const Outcome outcome = RunProgram(Words{"env"} + Fault("kill_daemon", exchange % 2, exchange) +
                                       Serving() + RandomCalls(2, 2));
    EXPECT_THAT(outcome, Exits(0, "fault: kill_daemon")) << exchange;
    EXPECT_THAT(outcome.err, Not(HasSubstr("CP2K's own result")));
  }
}

}  // namespace
}  // namespace rankmux::testing
