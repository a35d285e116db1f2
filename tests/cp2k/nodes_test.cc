// Group calls on several nodes, and on several daemons of each.

#include "tests/cp2k/products_fixture.h"
#include "tests/cp2k/water_fixture.h"

namespace rankmux::testing {
namespace {

using nlohmann::json;
using ::testing::Not;

const Words kEverything = {"--offload", "all", "--all-ranks"};

class SpreadProductsTest : public GroupsTest {
 protected:
  fs::path RunOn(const Layout& layout, Products products, const Words& environment = {}) {
    products.ranks = layout.size();
    fs::path folder = NewFolder();
    const Outcome outcome =
        Mpirun(Words{prefix_ / "bin/mpirun"} +
                   EachRank(layout.Launchers(kEverything), Program(products, folder)),
               1, environment);
    messages_ = outcome.err;
    EXPECT_THAT(outcome, Succeeds());
    ExpectLikePlainProducts(products, folder);
    return folder;
  }

  const Words small_panels_ = {"RANKMUX_PANEL_BYTES=700"};
};

TEST_F(SpreadProductsTest, RandomProductsAreThoseOfTheLibraries) {
  int turn = 0;
  for (const std::string text :
       {"a b", "a0 a1 a2 a0", "a b a c", "a0 a1 b0 b1 b0 b1", "a0 b a1 a0 c0 c1"}) {
    for (const std::string library : {"dbcsr", "dbm"}) {
      SCOPED_TRACE(::testing::Message() << library << " on " << text);
      const Layout layout(text);
      RunOn(layout, {.library = library, .count = 50}, ++turn % 3 == 0 ? Words() : small_panels_);
      EXPECT_THAT(messages_, Not(HasSubstr("CP2K's own result")));
      for (const char node : layout.nodes()) {
        json counts = layout.KindsOn(node)[library];
        EXPECT_GE(counts["served"], 80);
        EXPECT_EQ(counts["network_bytes"] > 0, layout.nodes().size() > 1);
        counts["declined"].erase("unsupported");
        EXPECT_EQ(counts["declined"], json::object());
      }
    }
  }
}

TEST_F(SpreadProductsTest, OneLayoutGivesTheSameBitsEveryTime) {
  const auto bits = [&] {
    return ReadFile(RunOn(Layout("a0 a1 b b"), {.library = "dbcsr", .count = 10}, small_panels_) /
                    "2");
  };
  EXPECT_EQ(bits(), bits());
}

TEST_F(SpreadProductsTest, ANodeReceivesNoMoreForHavingMoreDaemons) {
  const auto received = [&](const std::string& text) {
    const Layout layout(text);
    RunOn(layout, {.library = "dbcsr", .count = 10});
    return layout.KindsOn('a')["dbcsr"]["network_bytes"];
  };
  EXPECT_EQ(received("a0 a1 a2 b"), received("a a a b"));
}

TEST_F(SpreadProductsTest, AllNodesGoOnTogetherAfterAFaultAtAnyStep) {
  int declined = 0;
  for (int exchange = 1; exchange <= 36; exchange += 3) {
    const std::string fault = exchange % 4 == 3 ? "refuse_memory" : "kill_daemon";
    SCOPED_TRACE(fault + " before exchange " + std::to_string(exchange));
    const Layout layout("a0 a1 b");
    RunOn(layout, {.library = "dbcsr", .shape = "wide", .count = 2},
          Words{"RANKMUX_PANEL_BYTES=20000"} + Fault(fault, exchange / 3 % 3, exchange));
    EXPECT_THAT(messages_, HasSubstr("fault: " + fault));
    const json counts = layout.KindsOn('b')["dbcsr"];
    EXPECT_GT(counts["served"], 0) << messages_;
    declined += counts["declined"].empty() ? 0 : 1;
  }
  EXPECT_GT(declined, 4);
}

class NodesTest : public WaterTest {
 protected:
  void SetUp() override {
    WaterTest::SetUp();
    if (!IsSkipped() && !HasMpi()) GTEST_SKIP() << "this CP2K has no MPI";
  }

  void RunOn(const Layout& layout, const std::vector<Edit>& edits, const Words& flags = kEverything,
             const Words& before = {}) {
    Cp2kRun run = Water(layout.size(), edits);
    run.launchers = layout.Launchers(flags);
    fs::path out;
    const Outcome outcome = Start(run, Words{"env"} + before, out)->Wait();
    messages_ = outcome.err;
    EXPECT_THAT(outcome, Succeeds()) << ReadFile(out);
    EXPECT_THAT(messages_, Not(HasSubstr("CP2K's own result")));
    run.launchers.clear();
    ExpectLikePlain(run, out);
  }

  static void ExpectServedOnEachNode(const Layout& layout, const Words& kinds) {
    for (const char node : layout.nodes()) {
      for (const std::string& kind : kinds) {
        json counts = layout.KindsOn(node)[kind];
        EXPECT_GT(counts["served"], 0) << kind << " on " << node;
        counts["declined"].erase("unsupported");
        EXPECT_EQ(counts["declined"], json::object()) << kind << " on " << node;
      }
    }
  }

  const Edit ot_ = In("SCF", "&OT\n&END OT"), spins_ = In("DFT", "UKS\nCHARGE 1");
  const Edit r2scan_ = {"&XC_FUNCTIONAL PBE",
                        "&XC_FUNCTIONAL\n&MGGA_X_R2SCAN\n&END\n&MGGA_C_R2SCAN\n&END"};
  const Edit small_ = {"CUTOFF 60", "CUTOFF 25"};  // Mock GPUs are slow.
};

TEST_F(NodesTest, EvenAndUnevenNodesServeEveryKindButDense) {
  const Edit distributed = In("MGRID", "&RS_GRID\nDISTRIBUTION_TYPE DISTRIBUTED\n&END");
  const std::vector<std::pair<std::string, std::vector<Edit>>> cases = {
      {"a b", {ot_}},
      {"a a b", {spins_, r2scan_}},
      {"a b c a", {In("QS", "PW_GRID NS-HALFSPACE")}},
      {"a a b b", {distributed, {"ABC 3.9", "ABC 15.9"}, small_}},
      {"a0 a1 b0 b1", {ot_, small_}},
      {"a0 a1 a0 b c0 c1", {small_}}};
  for (const auto& [text, edits] : cases) {
    SCOPED_TRACE(text);
    const Layout layout(text);
    RunOn(layout, edits);
    ExpectServedOnEachNode(layout, {"grid", "dbcsr", "pw", "xc"});
    EXPECT_GT(layout.KindsOn('b')["dense"]["declined"]["several nodes"], 0);
    EXPECT_EQ(Occurrences(messages_, "rankmux:   on the node "), layout.nodes().size());
  }
}

TEST_F(NodesTest, WithCp2ksFftsOnlyTheFunctionalIsTaken) {
  for (const std::vector<Edit>& edits : std::vector<std::vector<Edit>>{
           {ot_}, {spins_, r2scan_}, {{"FUNCTIONAL PBE", "FUNCTIONAL PADE"}}}) {
    const Layout layout("a b b");
    RunOn(layout, edits, kEverything + Words{"--offload", "pw=none"});
    ExpectServedOnEachNode(layout, {"xc"});
    EXPECT_EQ(layout.KindsOn('b')["xc"]["network_bytes"], 0);
  }
  const Layout many("a b c d e f g");
  RunOn(many, {small_});
  ExpectServedOnEachNode(many, {"dbcsr", "xc"});
  EXPECT_GT(many.KindsOn('g')["pw"]["declined"]["several nodes"], 0);
}

TEST_F(NodesTest, SubgroupsWithinANodeKeepTheirDenseCalls) {
  const Layout layout("a a b b");
  RunOn(layout, {In("DFT", "&KPOINTS\nSCHEME MONKHORST-PACK 2 2 2\nPARALLEL_GROUP_SIZE 1\n&END")},
        kEverything + Words{"--verify"});
  for (const char node : layout.nodes()) EXPECT_GT(layout.KindsOn(node)["dense"]["served"], 0);
}

TEST_F(NodesTest, ANodeWithoutAGpuOrAFolderHangsNobody) {
  for (const auto& [text, reason] : {std::pair("a b-", "no GPU"), {"b? a", "no daemon"}}) {
    const Layout layout(text);
    RunOn(layout, {ot_});
    json kinds = layout.KindsOn('a');
    EXPECT_GT(kinds["grid"]["served"], 0);
    for (const char* kind : {"dbcsr", "pw", "xc"})
      EXPECT_GT(kinds[kind]["declined"][reason], 0) << kinds;
  }
}

TEST_F(NodesTest, WithoutTheFlagANodeNeedsNoShim) {
  for (const std::string text : {"a b!", "a b"}) {
    const Layout layout(text);
    RunOn(layout, {ot_}, {"--offload", "all"});
    EXPECT_GT(layout.KindsOn('a')["pw"]["declined"]["ranks out of reach"], 0);
    EXPECT_THAT(messages_, HasSubstr("--all-ranks"));
  }
}

TEST_F(NodesTest, ADaemonThatDiesInACallOnFieldsChangesNothing) {
  for (int exchange = 50; exchange < 90; exchange += 5) {
    RunOn(Layout("a b"), {ot_}, {"--offload", "dbcsr=none,dense=none,pw=all,xc=all", "--all-ranks"},
          Fault("kill_daemon", exchange % 2, exchange));
    EXPECT_THAT(messages_, HasSubstr("fault: kill_daemon")) << exchange;
  }
}

TEST_F(NodesTest, TwoHostsThatOnlyTcpJoins) {
  if (!fs::exists(prefix_ / "bin/orted"))
    GTEST_SKIP() << "this CP2K has another MPI than Open MPI 4";
  const Cp2kRun run = Water(4, {ot_});
  const fs::path folder = fs::path(WriteFile("job.inp", InputOf(run))).parent_path();
  fs::permissions(folder, fs::perms::others_exec, fs::perm_options::add);  // As a shared scratch.
  const Outcome outcome =
      Process(Words{"env", "--chdir", folder, fs::absolute("tests/cp2k/two_hosts.sh"),
                    prefix_ / "bin/mpirun"} +
                  Launcher(kEverything + Words{"--summary", "%h.json"}) +
                  Words{Cp2k(), "-i", "job.inp", "-o", "job.out"},
              Words{"RANKMUX_DIR=" + folder.string(), "OMP_NUM_THREADS=1",
                    "CP2K_DATA_DIR=" + (prefix_ / "share/cp2k/data").string()} +
                  LocalMpi(folder))
          .Wait();
  if (outcome.status == 77) GTEST_SKIP() << "no namespaces can be made here: " << outcome.err;
  ASSERT_THAT(outcome, Succeeds());
  ExpectLikePlain(run, folder / "job.out");
  for (const std::string host : {"first", "second"}) {
    json summary = json::parse(ReadFile(folder / (host + ".json")));
    EXPECT_EQ(summary["node"], host);
    for (const char* kind : {"dbcsr", "pw", "xc"})
      EXPECT_GT(summary["kinds"][kind]["network_bytes"], 0) << kind;
  }
}

}  // namespace
}  // namespace rankmux::testing
