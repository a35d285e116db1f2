// The kinds pw and xc in real CP2K, against the same binary without rankmux.

#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/cp2k/water_fixture.h"

namespace rankmux::testing {
namespace {

using nlohmann::json;
Edit Functional(const std::string& text) {
  return {"&XC_FUNCTIONAL PBE", "&XC_FUNCTIONAL " + text};
}
Edit XcGrid(const std::string& lines) { return In("XC", "&XC_GRID\n" + lines + "\n&END XC_GRID"); }
Edit Cation() { return In("DFT", "UKS\nCHARGE 1"); }
Edit RightAngles() { return {"97 74 83", "90 90 90"}; }

class FieldsTest : public WaterTest {
 protected:
  Words Serving(const Words& flags = {}) const {
    return Launcher(Words{"--offload", "pw=all,xc=all", "--summary", summary_} + flags);
  }

  // Every call of both kinds must be served, and pass its first check.
  void ExpectServed(const Cp2kRun& run) {
    SCOPED_TRACE(run.input + ::testing::PrintToString(run.edits));
    const json kinds = RunRightly(run, Serving({"--strict"}));
    EXPECT_GT(kinds["pw"]["served"], 0);
    EXPECT_GT(kinds["xc"]["served"], 0);
  }
};

TEST_F(FieldsTest, EachFunctionalWithOneSpinAndTwo) {
  int ranks = 0;
  for (const std::string functional :
       {"PADE", "PBE", "BLYP", "\n&PBE\nPARAMETRIZATION REVPBE\nSCALE_X 0.75\n&END PBE",
        "\n&PBE\nPARAMETRIZATION PBESOL\nSCALE_C 0.5\n&END PBE",
        "\n&MGGA_X_R2SCAN\nSCALE 0.9\n&END\n&MGGA_C_R2SCAN\n&END"}) {
    ExpectServed(Water(1 + ranks++ % 2, {Functional(functional)}));
    ExpectServed(Water(1 + ranks % 2, {Functional(functional), Cation()}));
  }
}

TEST_F(FieldsTest, EachMethodOfDerivativeAndSmoothing) {
  for (const auto& [derivative, smoothing] : std::vector<Edit>{{"SPLINE2", "NONE"},
                                                               {"SPLINE3", "SPLINE2"},
                                                               {"SPLINE2_SMOOTH", "NN10"},
                                                               {"SPLINE3_SMOOTH", "NONE"},
                                                               {"NN10_SMOOTH", "SPLINE3"},
                                                               {"NN50_SMOOTH", "NN50"},
                                                               {"PW", "NN10"}}) {
    ExpectServed(
        Water(1, {XcGrid(absl::StrCat("XC_DERIV ", derivative, "\nXC_SMOOTH_RHO ", smoothing))}));
  }
}

TEST_F(FieldsTest, LevelsThatAreDistributedOrHaveNoTask) {
  ExpectServed({.input = "split_grids", .ranks = 4, .wraps_each_rank = true, .grid_section = ""});
  ExpectServed({.input = "lone_atom", .ranks = 4, .grid_section = ""});
}

TEST_F(FieldsTest, OtherGrids) {
  ExpectServed(Water(3, {In("QS", "PW_GRID NS-HALFSPACE")}));
  ExpectServed(Water(2, {{"NGRIDS 3", "NGRIDS 1"}}));
  ExpectServed(Water(2, {XcGrid("USE_FINER_GRID"), NoStress(), NoStressSection()}));
}

TEST_F(FieldsTest, KPoints) {
  ExpectServed(Water(2, {In("DFT", "&KPOINTS\nSCHEME MONKHORST-PACK 2 1 1\n&END KPOINTS")}));
}

TEST_F(FieldsTest, Gapw) { ExpectServed(Water(2, {In("QS", "METHOD GAPW")})); }

TEST_F(FieldsTest, ABoxThatIsNotPeriodic) {
  ExpectServed(
      Water(2, {In("DFT", "&POISSON\nPERIODIC NONE\nPOISSON_SOLVER MT\n&END POISSON"),
                In("CELL", "PERIODIC NONE"), RightAngles(), NoStress(), NoStressSection()}));
}

TEST_F(FieldsTest, AChangingCellOnTwoThreads) {
  Cp2kRun run = Water(1, {{"RUN_TYPE ENERGY_FORCE", "RUN_TYPE MD"},
                          {"&FORCE_EVAL",
                           "&MOTION\n&MD\nENSEMBLE NPE_F\nSTEPS 3\n&BAROSTAT\nTIMECON "
                           "50\n&END\n&END MD\n&END MOTION\n&FORCE_EVAL"}});
  run.threads = 2;
  ExpectServed(run);
}

TEST_F(FieldsTest, AHybridWithLineSearches) {
  ExpectServed(Water(
      2, {Functional("\n&PBE\nSCALE_X 0.75\n&END PBE"), In("SCF", "&OT\nMINIMIZER CG\n&END OT"),
          In("XC",
             "&HF\nFRACTION 0.25\n&INTERACTION_POTENTIAL\nPOTENTIAL_TYPE SHORTRANGE\nOMEGA 2\n"
             "&END\n&SCREENING\nEPS_SCHWARZ 1e-5\n&END\n&END HF")}));
}

TEST_F(FieldsTest, ExcitedStatesGetTheDerivatives) {
  const Cp2kRun run =
      Water(2, {{"ENERGY_FORCE", "ENERGY"},
                {"MAX_SCF 3", "MAX_SCF 30"},
                {"&FORCES\n    &END FORCES", ""},
                {"  &SUBSYS", "&PROPERTIES\n&TDDFPT\nNSTATES 1\n&END\n&END PROPERTIES\n&SUBSYS"},
                NoStress(),
                NoStressSection()});
  fs::path out;
  ASSERT_THAT(Start(run, Serving({"--strict"}), out)->Wait(), Succeeds());
  EXPECT_TRUE(Agree(ReadFile(out), PlainOutput(run), R"(^ TDDFPT\| +1 )", 2e-5));
}

TEST_F(FieldsTest, EachSubgroupIsServedByItself) {
  if (!HasMpi()) GTEST_SKIP() << "this CP2K has no MPI";
  const Cp2kRun run =
      Water(4, {{"ENERGY_FORCE", "VIBRATIONAL_ANALYSIS"},
                {"H  1.57 2.90 1.93", ""},
                In("DFT", "CHARGE -1"),
                {"&FORCE_EVAL", "&VIBRATIONAL_ANALYSIS\nNPROC_REP 2\n&END\n&FORCE_EVAL"}});
  fs::path out;
  ASSERT_THAT(Start(run, Serving({"--strict"}), out)->Wait(), Succeeds());
  EXPECT_TRUE(Agree(ReadFile(out), PlainOutput(run), R"(VIB\|Frequency)", 1e-5));
}

TEST_F(FieldsTest, WhatHasNoKernelStillGetsItsDerivatives) {
  const int served = RunRightly(Water(2), Serving())["pw"]["served"];
  for (const Edit& edit : {Functional("OLYP"), In("XC", "DENSITY_SMOOTH_CUTOFF_RANGE 0.1"),
                           Functional("\n&MGGA_X_R2SCAN\n_ETA 0.002\n&END")}) {
    json kinds = RunRightly(Water(2, {edit}), Serving());
    EXPECT_EQ(kinds["xc"]["served"], 0);
    EXPECT_GT(kinds["xc"]["declined"]["unsupported"], 0);
    EXPECT_GT(kinds["pw"]["served"], served);
    EXPECT_EQ(kinds["pw"]["declined"], json::object());
  }
}

TEST_F(FieldsTest, SplinesBetweenTheLevelsStayWithCp2k) {
  json kinds = RunRightly(
      Water(2, {In("MGRID", "COMMENSURATE\n&INTERPOLATOR\nKIND SPLINE3\n&END INTERPOLATOR")}),
      Serving());
  EXPECT_GT(kinds["pw"]["declined"]["unsupported"], 0);
  EXPECT_GT(kinds["xc"]["served"], 0);
}

TEST_F(FieldsTest, LevelsStayOnTheDeviceUnlessTheHostReadsThem) {
  const auto bytes_of_integrate = [&](const std::string& grid_section, const Words& flags) {
    const RunningDaemon daemon({"--backend", backend_});
    Cp2kRun run = Water(2, {{"MAX_SCF 3", "MAX_SCF 7"}});
    run.grid_section = grid_section;
    RunRightly(run, Words{"env"} + daemon.environment() + Serving(flags + Words{"--strict"}));
    return daemon.Status()["usage"]["integrate"]["bytes"].get<int64_t>();
  };
  const int64_t joined = bytes_of_integrate("", {});
  EXPECT_GT(bytes_of_integrate("VALIDATE T", {}), 5 * joined);

  const std::string folder = NewFolder();
  EXPECT_GT(bytes_of_integrate("", {"--record", folder}), 5 * joined);
  EXPECT_THAT(Rankmux(Words{"replay"} + FilesIn(folder, ".safetensors")), Succeeds());
}

TEST_F(FieldsTest, VerifyRepeatsEveryCall) {
  json kinds = RunRightly(Water(2, {Cation()}), Serving({"--verify"}));
  for (const char* kind : {"pw", "xc"}) {
    EXPECT_GT(kinds[kind]["largest_difference"], 0) << kind;
    EXPECT_LT(kinds[kind]["largest_difference"], 1e-12) << kind;
  }
}

TEST_F(FieldsTest, TheCpuBackEndTakesNeitherKindByItself) {
  const Words launcher = {node_.rankmux(), "run",       "--cp2k", "--backend",
                          "cpu",           "--summary", summary_, "--"};
  json kinds = RunRightly(Water(1, {{"CUTOFF 60", "CUTOFF 200"}}), launcher);
  for (const char* kind : {"pw", "xc"}) {
    EXPECT_EQ(kinds[kind]["served"], 0) << kind;
    EXPECT_GT(kinds[kind]["declined"]["CPU back end"], 0) << kind;
  }
}

class FaultyFieldsTest : public FieldsTest {
 protected:
  // On the devices of tests/mocks/mock_gpu.cc.
  json RunOnMock(const std::string& devices, const Words& flags = {}) {
    const Node node(Node::Gpus::kMock);
    Cp2kRun run = Water(2, {{"CUTOFF 60", "CUTOFF 25"}});
    run.wraps_each_rank = true;
    return RunRightly(run, Words{"env", "CUDA_VISIBLE_DEVICES=" + devices, node.rankmux(), "run",
                                 "--cp2k", "--offload", "pw=all,xc=all", "--summary", summary_} +
                               flags + Words{"--"});
  }
};

TEST_F(FaultyFieldsTest, AMissingLibraryIsToldOnce) {
  json kinds = RunOnMock("bare");
  EXPECT_EQ(kinds["pw"]["served"], 0);
  EXPECT_GT(kinds["pw"]["declined"]["no library"], 0);
  EXPECT_GT(kinds["xc"]["declined"]["no library"], 0);
  EXPECT_EQ(Occurrences(messages_, "mockFFT is not installed"), 1) << messages_;
  EXPECT_THAT(messages_, HasSubstr("to serve more, install"));
}

TEST_F(FaultyFieldsTest, AWrongTransformIsNeverUsed) {
  json kinds = RunOnMock("skewed");
  EXPECT_GT(kinds["pw"]["declined"]["results differ"], 0);
  EXPECT_GT(kinds["xc"]["served"], 0);
  EXPECT_EQ(Occurrences(messages_, "a pw call does not give CP2K's own result"), 1) << messages_;
}

TEST_F(FaultyFieldsTest, RanksOfAnotherDaemonSendTheirLevelsToTheLeaders) {
  EXPECT_GT(RunOnMock("0,1", {"--strict"})["pw"]["served"], 0);
}

// A step of the SCF has 14 exchanges. From the second on, the levels stay on the device.
TEST_F(FaultyFieldsTest, ADaemonThatIsKilledAtAnyPointOfAStepCostsOnlyTime) {
  if (!HasMpi()) GTEST_SKIP() << "this CP2K has no MPI";
  for (int exchange = 51; exchange < 51 + 14; ++exchange) {
    SCOPED_TRACE(exchange);
    RunRightly(Water(2, {{"MAX_SCF 3", "MAX_SCF 5"}}),
               Words{"env"} + Fault("kill_daemon", exchange % 2, exchange) + Serving());
    EXPECT_THAT(messages_, HasSubstr("fault: kill_daemon"));
    EXPECT_THAT(messages_, HasSubstr("CP2K redoes that work itself"));
  }
}

TEST_F(FaultyFieldsTest, ARankThatIsRefusedMemoryTakesTheOthersWithIt) {
  if (!HasMpi()) GTEST_SKIP() << "this CP2K has no MPI";
  json kinds = RunRightly(Water(2, {{"CUTOFF 60", "CUTOFF 500"}, {"MAX_SCF 3", "MAX_SCF 1"}}),
                          Words{"env"} + Fault("refuse_memory", 1, 3) + Serving());
  EXPECT_GT(kinds["pw"]["declined"]["no memory"], 0);
  EXPECT_GT(kinds["pw"]["served"], 0);
}

}  // namespace
}  // namespace rankmux::testing
