// Whole products of the real DBCSR and DBM, with and without the shim; see random_products.cc.

#include "tests/cp2k/products_fixture.h"

namespace rankmux::testing {
namespace {

using nlohmann::json;

TEST_F(ProductsTest, RandomProductsAreThoseOfTheLibraries) {
  for (const std::string library : {"dbcsr", "dbm"}) {
    for (const auto& [ranks, threads] : {std::pair{1, 2}, {2, 2}, {3, 1}, {4, 1}}) {
      if (ranks > 1 && !HasMpi()) continue;
      SCOPED_TRACE(library + " on " + std::to_string(ranks));
      const Products products = {
          .library = library, .ranks = ranks, .threads = threads, .count = ranks == 1 ? 400 : 80};
      json summary = RunRightly(products);

      // A few products are unsupported: they have limits that DBCSR's dense mode would disregard.
      const int unsupported = summary["declined"].value("unsupported", 0),
                calls = 2 * ranks * products.count;
      EXPECT_LE(unsupported, library == "dbcsr" ? calls / 5 : 0);
      EXPECT_EQ(summary["served"], calls - unsupported) << summary << messages_;
    }
  }
}

TEST_F(ProductsTest, ResultsOfAnySizeOutgrowTheBuffer) {
  const Products products = {.library = "dbcsr", .ranks = 1, .shape = "wide", .count = 4};
  EXPECT_EQ(RunRightly(products, {"--strict"})["served"], 8);
}

TEST_F(ProductsTest, VerifyRepeatsEveryCall) {
  const json summary = RunRightly({.library = "dbcsr", .ranks = 1}, {"--verify"});
  EXPECT_GT(summary["largest_difference"], 0);
  EXPECT_LT(summary["largest_difference"], 1e-14);
  EXPECT_THAT(messages_, HasSubstr("; largest difference "));
}

TEST_F(ProductsTest, ALibraryWithOtherRulesKeepsItsWork) {
  const Products products = {
      .library = "dbm", .ranks = HasMpi() ? 2 : 1, .shape = "wide", .count = 2};
  const Words odd = {"LD_PRELOAD=" + fs::absolute("tests/mocks/libodd_dbm.so").string()};
  const fs::path plain = plain_[KeyOf(products)] = NewFolder();
  ASSERT_THAT(Mpirun(Ranks(products.ranks) + Program(products, plain), 1, odd), Succeeds());
  EXPECT_EQ(RunRightly(products, {}, odd)["declined"]["results differ"], 3 * products.ranks);
  EXPECT_EQ(Occurrences(messages_, "a dbm call does not give CP2K's own result"), 1) << messages_;
  EXPECT_THAT(Mpirun(Serving({"--verify"}) + Ranks(products.ranks) + Program(products, NewFolder()),
                     1, odd),
              Exits(1, "largest difference "));
}

TEST_F(ProductsTest, WhatItRecordsCanBeReplayed) {
  for (const std::string library : {"dbcsr", "dbm"}) {
    const std::string folder = NewFolder();
    RunRightly({.library = library, .ranks = HasMpi() ? 2 : 1, .count = 20}, {"--record", folder});
    const Words files = FilesIn(folder, ".safetensors");
    const Outcome replay = Rankmux(Words{"replay"} + files);
    EXPECT_THAT(replay, Succeeds());
    EXPECT_THAT(replay.out, ::testing::ContainsRegex("(dbcsr|multiply)16.safetensors .* ok"));
  }
}

TEST_F(GroupsTest, RanksWithoutTheShimOrWithOtherSettingsAreNeverAsked) {
  const Products products = {.library = "dbcsr", .count = 10};
  for (const Words& second :
       {Words(), Launcher({"--offload", "dbcsr=none", "--summary", summary_}),
        Words{"env", "RANKMUX_DIR=" + NewFolder().string()} + Launcher({"--offload", "all"})}) {
    const fs::path folder = NewFolder();
    const Words program = Program(products, folder);
    const Outcome outcome =
        Mpirun(Ranks(1) + Serving() + program + Words{":", "-n", "1"} + second + program);
    EXPECT_THAT(outcome, Succeeds());
    EXPECT_EQ(Summary("dbcsr")["declined"]["ranks out of reach"], 16);
    EXPECT_THAT(outcome.err, ::testing::ContainsRegex("dbcsr: [48] served")) << "those of one rank";
    ExpectLikePlainProducts(products, folder);
  }
}

TEST_F(GroupsTest, DbmSendsItsBatchesWhereItsRanksFormNoGroup) {
  const Products products = {.library = "dbm", .count = 4};
  const fs::path folder = NewFolder();
  const Words program = Program(products, folder);
  EXPECT_THAT(Mpirun(Ranks(1) + Serving({"--strict"}) + program + Words{":", "-n", "1"} + program),
              Exits(0, "took 100% of DBM's"));
  ExpectLikePlainProducts(products, folder);
}

TEST_F(GroupsTest, RanksThatSeeSeveralGpusUseThemAll) {
  const Node node(Node::Gpus::kMock);
  const Products products = {.library = "dbm", .ranks = 4, .count = 20};
  const fs::path folder = NewFolder();
  const Words launcher = {node.rankmux(), "run",       "--cp2k", "--offload", "all",
                          "--strict",     "--summary", summary_, "--"};
  EXPECT_THAT(
      Mpirun(Ranks(4) + launcher + Program(products, folder), 1, {"CUDA_VISIBLE_DEVICES=0,1"}),
      Exits(0, " on 2 x "));
  EXPECT_EQ(Summary("dbm")["served"], 160);
  ExpectLikePlainProducts(products, folder);
}

// A call has five exchanges, and the first two calls are a product's check and its repetition.
TEST_F(GroupsTest, AllRanksGoOnTogetherAfterAFaultAtAnyStep) {
  const Products products = {.library = "dbcsr", .shape = "wide", .count = 2};
  for (const std::string fault : {"kill_daemon", "refuse_memory"}) {
    int declined = 0;
    for (int exchange = 1; exchange <= 15; ++exchange) {
      SCOPED_TRACE(fault + " before exchange " + std::to_string(exchange));
      const json summary =
          RunRightly(products, {}, Fault(fault, fault == "kill_daemon" ? 0 : 1, exchange));
      EXPECT_THAT(messages_, HasSubstr("fault: " + fault));
      EXPECT_THAT(summary["served"].get<int>(), ::testing::AnyOf(4, 6, 8)) << summary << messages_;
      declined += summary["declined"].empty() ? 0 : 1;
    }
    EXPECT_GE(declined, 4);
  }
}

TEST_F(GroupsTest, AKilledRankHangsNoOtherClient) {
  const RunningDaemon daemon({"--backend", backend_});
  const Products products = {.library = "dbcsr", .shape = "wide", .count = 1};
  for (int exchange = 2; exchange <= 10; ++exchange) {
    const Outcome outcome =
        Mpirun(Serving() + Ranks(2) + Program(products, NewFolder()), 1,
               daemon.environment() + Fault("kill_rank", exchange % 2, exchange));
    EXPECT_THAT(outcome.err, HasSubstr("fault: kill_rank"));
    EXPECT_TRUE(Eventually([&] { return daemon.Status()["clients"] == 0; }));
  }
  EXPECT_EQ(RunRightly(products, {}, daemon.environment())["served"], 4);
  EXPECT_EQ(daemon.Status()["restarts"], 0);
}

}  // namespace
}  // namespace rankmux::testing
