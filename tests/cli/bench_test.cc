// That the benchmarks run and report. How fast they are is no matter for a test.

#include "tests/support/installation.h"

namespace rankmux::testing {
namespace {

Outcome BenchGrid(const Words& arguments) {
  return Rankmux(Words{"bench", "grid", "--repeats", "1", "--peer-repeats", "1"} + arguments);
}

TEST(BenchGrid, TimesEveryOperationBesideItsFloor) {
  const Outcome outcome = BenchGrid({"--json", SmallCapture("uks_md"), SmallCapture("nmr")});
  ASSERT_THAT(outcome, Succeeds());
  const auto report = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(report["ranks"], 2);
  ASSERT_EQ(report["results"].size(), 5);
  for (const auto& row : report["results"]) {
    EXPECT_GT(row["rankmux_ms"], 0);
    EXPECT_EQ(row["arithmetic_floor_ms"] > 0, row["operation"] != "create");
  }
}

TEST(BenchGrid, TauAndHigherMomentaAddWork) {
  const auto fmas = [](const Words& flags) {
    const Outcome outcome = BenchGrid(Words{"--json", SmallCapture("nmr")} + flags);
    EXPECT_THAT(outcome, Succeeds());
    const auto report = nlohmann::json::parse(outcome.out);
    return report["results"][1]["arithmetic_floor_ms"].get<double>() *
           report["fmas_per_second"].get<double>();
  };
  const double few = fmas({"--l", "3", "--l-atoms", "1"}), all = fmas({"--l", "3"});
  EXPECT_GT(few, 1.01 * fmas({}));
  EXPECT_GT(all, 1.01 * few);
  EXPECT_NEAR(fmas({"--l", "2", "--tau"}), all, 1e-9 * all);
  EXPECT_THAT(BenchGrid({"--l", "8", SmallCapture("nmr")}), Exits(2, "not in range"));
}

TEST(BenchGrid, ChecksThePeersResults) {
  const auto against_zeros = [](const std::string& capture) {
    return BenchGrid({"--peer", "tests/mocks/libzero_peer.so", SmallCapture(capture)});
  };
  const Outcome empty = against_zeros("empty_rank.r1");
  EXPECT_THAT(empty, Succeeds());
  EXPECT_THAT(empty.out, HasSubstr("speed-up"));
  EXPECT_THAT(against_zeros("nmr"), Exits(1, "disagree on collocate"));
}

TEST(BenchGrid, RefusesALibraryThatIsNoPeer) {
  EXPECT_THAT(BenchGrid({"--peer", "libm.so.6", SmallCapture("nmr")}),
              Exits(2, "libm.so.6: undefined symbol: grid_create_basis_set"));
}

TEST(BenchLatency, TimesBothCarriers) {
  const Outcome outcome = Rankmux({"bench", "latency", "--json"});
  ASSERT_THAT(outcome, Succeeds());
  const auto results = nlohmann::json::parse(outcome.out)["results"];
  EXPECT_EQ(results.front()["transport"], "shm");
  EXPECT_EQ(results.back()["transport"], "grpc");
  for (const auto& row : results) EXPECT_GE(row["p99_us"], row["median_us"]);
}

TEST(Bench, MultiplyTimesKernelsAndStreams) {
  const Outcome outcome = Rankmux({"bench", "multiply", "--json", "--repeats", "1", "--ranks", "2",
                                   "--tasks", "200", "--workloads", "deep,shallow", "--shapes",
                                   "5/13x4x7,33X33x2", SmallCapture("rpa_h2o4_cut")});
  ASSERT_THAT(outcome, Succeeds());
  const nlohmann::json report = nlohmann::json::parse(outcome.out);
  ASSERT_EQ(report["kernels"].size(), 5);
  EXPECT_EQ(report["kernels"][2]["workload"], "5/13x4x7 shallow");
  for (const nlohmann::json& row : report["kernels"]) {
    EXPECT_GT(row["single_call_us"], 0);
    EXPECT_GT(row["roof_gflops"], 0);
  }
  ASSERT_EQ(report["streams"].size(), 1);
  EXPECT_GT(report["streams"][0]["million_tasks_per_second"], 0);
}

TEST(Bench, MultiplyTimesWholeProducts) {
  const Outcome outcome = Rankmux({"bench", "multiply", "--json", "--repeats", "1", "--workloads",
                                   "products", "--products", "20x5x25,3x7x100"});
  ASSERT_THAT(outcome, Succeeds());
  const nlohmann::json products = nlohmann::json::parse(outcome.out)["products"];
  ASSERT_EQ(products.size(), 2);
  EXPECT_NEAR(1e6 * products[1]["gflops"].get<double>() * products[1]["rankmux_ms"].get<double>(),
              2 * 21 * 21 * 21, 1e-6);
  EXPECT_THAT(Rankmux({"bench", "multiply", "--products", "20x5x101"}),
              Exits(2, "20x5x101 is not"));
}

TEST(Bench, RefusesBadShapesAndCapturesOfTheOtherKind) {
  EXPECT_THAT(Rankmux({"bench", "multiply", "--shapes", "4x4"}), Exits(2, "4x4 is not MxNxK"));
  EXPECT_THAT(Rankmux({"bench", "multiply", SmallCapture("nmr")}), Exits(2, "it holds grid work"));
  EXPECT_THAT(BenchGrid({SmallCapture("rpa_h2o4_cut")}), Exits(2, "it holds block products"));
}

TEST(BenchTriples, TimesWhatFitsAndNamesWhatDoesNot) {
  const Outcome outcome = Rankmux({"bench", "triples", "--json", "--complex", "--seconds", "0.05",
                                   "--sizes", "3x8,1000x10000"});
  ASSERT_THAT(outcome, Exits(0, "1000 x 10000 is left out: the tensors need"));
  const auto results = nlohmann::json::parse(outcome.out)["results"];
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0]["total_tuples"], 112);
  EXPECT_GT(results[0]["tflops"], 0);
  EXPECT_THAT(Rankmux({"bench", "triples", "--sizes", "3"}), Exits(2, "3 is not NOxNV"));
}

TEST(BenchTriples, TakesOpenShellsAndFactors) {
  const Outcome outcome = Rankmux(
      {"bench", "triples", "--json", "--seconds", "100", "--sizes", "3+2x5", "--naux", "9"});
  ASSERT_THAT(outcome, Succeeds());
  const auto result = nlohmann::json::parse(outcome.out)["results"][0];
  EXPECT_EQ(result["tuples"], 10 + 50 + 50);
  EXPECT_EQ(result["no_beta"], 2);
}

}  // namespace
}  // namespace rankmux::testing
