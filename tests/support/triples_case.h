// A folder of tensors with its case.json.

#ifndef RANKMUX_TESTS_SUPPORT_TRIPLES_CASE_H_
#define RANKMUX_TESTS_SUPPORT_TRIPLES_CASE_H_

#include <filesystem>
#include <string>
#include <vector>

#include "tests/support/installation.h"

namespace rankmux::testing {

using Doubles = std::vector<double>;

inline constexpr double kTolerance = 1e-11;

inline Doubles ReadDoubles(const std::filesystem::path& path) {
  const std::string bytes = ReadFile(path);
  Doubles values(bytes.size() / sizeof(double));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(double));
  return values;
}

struct TriplesCase {
  explicit TriplesCase(const std::filesystem::path& path = "tests/data/h2o_ccpvdz")
      : folder(std::filesystem::absolute(path)),
        json(nlohmann::json::parse(ReadFile(folder / "case.json"))) {}

  static std::vector<TriplesCase> AllIn(const std::filesystem::path& parent) {
    std::vector<TriplesCase> cases;
    for (const auto& entry : std::filesystem::directory_iterator(parent)) cases.emplace_back(entry);
    return cases;
  }

  std::filesystem::path File(const std::string& tensor) const {
    return folder / json["files"][tensor];
  }
  bool is_complex() const { return json["field"] == "complex"; }
  bool with_ct() const { return json.contains("energy_ct"); }
  double energy() const { return json["energy"]; }

  // Of (T), or with set 1 of (cT).
  double SumOfTuples(size_t first, size_t count, int set = 0) const {
    const Doubles all = ReadDoubles(folder / "tuple_energies.bin");
    double sum = 0;
    for (size_t i = first; i < first + count; ++i) sum += all.at(with_ct() ? 2 * i + set : i);
    return sum;
  }

  std::filesystem::path folder;
  nlohmann::json json;
};

}  // namespace rankmux::testing

#endif  // RANKMUX_TESTS_SUPPORT_TRIPLES_CASE_H_
