// Runs random_products.cc with and without the shim.

#ifndef RANKMUX_TESTS_CP2K_PRODUCTS_FIXTURE_H_
#define RANKMUX_TESTS_CP2K_PRODUCTS_FIXTURE_H_

#include <map>
#include <sstream>

#include "absl/strings/str_split.h"
#include "tests/cp2k/cp2k_fixture.h"

namespace rankmux::testing {

struct Products {
  std::string library;
  int ranks = 2, threads = 1;
  std::string shape = "mixed";
  int count = 60;
};

class ProductsTest : public Cp2kTest {
 protected:
  Words Program(const Products& products, const fs::path& folder) const {
    return {fs::absolute("tests/cp2k/random_products"),
            prefix_ / "lib/libcp2k.so",
            products.library,
            products.shape,
            std::to_string(products.count),
            folder};
  }

  Words Serving(const Words& flags = {}) const {
    return Launcher(Words{"--offload", "all", "--summary", summary_} + flags);
  }

  Outcome Mpirun(const Words& arguments, int threads = 1, const Words& environment = {}) const {
    return Process(arguments,
                   Words{"RANKMUX_DIR=" + sockets_, "OMP_NUM_THREADS=" + std::to_string(threads),
                         "OMP_WAIT_POLICY=passive"} +
                       LocalMpi(NewFolder()) + environment)
        .Wait();
  }

  static std::string KeyOf(const Products& products) {
    return products.library + products.shape + std::to_string(products.ranks);
  }

  // What comes before a line's colon must be equal, and the values after it close.
  void ExpectLikePlainProducts(const Products& products, const fs::path& folder) {
    const std::string key = KeyOf(products);
    if (!plain_.contains(key)) {
      plain_[key] = NewFolder();
      ASSERT_THAT(Mpirun(Ranks(products.ranks) + Program(products, plain_[key]), products.threads),
                  Succeeds());
    }
    for (int rank = 0; rank < products.ranks; ++rank) {
      const Words given = absl::StrSplit(ReadFile(folder / std::to_string(rank)), '\n');
      const Words wanted = absl::StrSplit(ReadFile(plain_[key] / std::to_string(rank)), '\n');
      ASSERT_GT(wanted.size(), 2 * products.count);
      for (size_t line = 0; line < std::min(given.size(), wanted.size()); ++line) {
        const size_t colon = wanted[line].find(':') + 1;
        ASSERT_EQ(given[line].substr(0, colon), wanted[line].substr(0, colon)) << "rank " << rank;
        std::istringstream ours(given[line].substr(colon)), theirs(wanted[line].substr(colon));
        for (double expected = 0, actual = 0; theirs >> expected;) {
          ASSERT_TRUE(ours >> actual) << given[line];
          ASSERT_NEAR(actual, expected, 1e-12 * std::max(1.0, std::abs(expected)))
              << wanted[line].substr(0, colon);
        }
      }
      ASSERT_EQ(given.size(), wanted.size());
    }
  }

  // Returns what the summary says of the library, and leaves the messages in `messages_`.
  nlohmann::json RunRightly(const Products& products, const Words& flags = {},
                            const Words& environment = {}) {
    const fs::path folder = NewFolder();
    const Outcome outcome =
        Mpirun(Serving(flags) + Ranks(products.ranks) + Program(products, folder), products.threads,
               environment);
    messages_ = outcome.err;
    EXPECT_THAT(outcome, Succeeds());
    ExpectLikePlainProducts(products, folder);
    EXPECT_TRUE(fs::is_empty(sockets_));
    return Summary(products.library);
  }

  nlohmann::json Summary(const std::string& kind) const {
    return nlohmann::json::parse(ReadFile(summary_))["kinds"][kind];
  }

  const std::string summary_ = NewFolder() / "summary.json";
  std::string messages_;
  std::map<std::string, fs::path> plain_;
};

class GroupsTest : public ProductsTest {
 protected:
  void SetUp() override {
    ProductsTest::SetUp();
    if (!IsSkipped() && !HasMpi()) GTEST_SKIP() << "this CP2K has no MPI";
  }
};

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_CP2K_PRODUCTS_FIXTURE_H_
