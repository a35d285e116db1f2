// CP2K's `.task` files: one product of Cartesian primitives, with the grid that it collocates to
// and the integrals of that grid. It becomes a list of one task between two atoms, whose bases
// leave the Cartesians as they are.

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "kernels/grid/problem.h"
#include "tools/common/bad_input.h"
#include "tools/workloads/grid.h"

namespace rankmux::tools {
namespace {

using grid::kMaxL;

constexpr int kMaxMatrixEdge = 4096;
constexpr int64_t kMaxPoints = int64_t{1} << 28;

// Reads lines of a fixed label and some numbers. Blank lines and spacing do not matter.
class Lines {
 public:
  explicit Lines(std::string_view text) : text_(text), rest_(absl::StripPrefix(text, "\ufeff")) {}

  template <class... Numbers>
  void Read(const std::string& label, Numbers&... numbers) {
    const std::vector<std::string_view> words = NextWords(label);
    const auto count = static_cast<ptrdiff_t>(sizeof...(numbers));
    auto word = words.end() - std::min(count, std::ssize(words));
    if (absl::StrJoin(words.begin(), word, " ") != label || !(Parse(*word++, numbers) && ...)) {
      Fail(absl::StrFormat("expected \"%s\" and %d numbers, but found \"%.80s\"", label, count,
                           absl::StrJoin(words, " ")));
    }
  }

  template <class T>
  void Read3(const std::string& label, T* values) {
    Read(label, values[0], values[1], values[2]);
  }

  int ReadInRange(const std::string& label, int64_t first, int64_t last) {
    int value = 0;
    Read(label, value);
    Require(label, value, first, last);
    return value;
  }

  void Require(const std::string& name, int64_t value, int64_t first, int64_t last) const {
    if (value >= first && value <= last) return;
    Fail(absl::StrFormat("%s is %d, outside %d..%d", name, value, first, last));
  }

  void ExpectEnd() const {
    if (!absl::StripAsciiWhitespace(rest_).empty()) Fail("more text follows the end of the task");
  }

  std::string_view consumed() const { return text_.substr(0, text_.size() - rest_.size()); }

 private:
  static bool Parse(std::string_view word, int& value) { return absl::SimpleAtoi(word, &value); }
  static bool Parse(std::string_view word, double& value) { return absl::SimpleAtod(word, &value); }

  std::vector<std::string_view> NextWords(const std::string& label) {
    while (!rest_.empty()) {
      const std::string_view line = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
      ++number_;
      std::vector<std::string_view> words =
          absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
      if (!words.empty()) return words;
    }
    Fail(absl::StrFormat("truncated: the file ends before \"%s\"", label));
  }

  [[noreturn]] void Fail(const std::string& message) const {
    throw BadInput(absl::StrFormat("line %d: %s", number_, message));
  }

  std::string_view text_, rest_;
  int number_ = 0;
};

// One side of the product, and where its Cartesians lie in the file's matrices.
struct Side {
  int lmax = 0, lmin = 0;
  double zet = 0;
  int offset = 0, edge = 0;

  int size() const { return (lmax + 1) * (lmax + 2) * (lmax + 3) / 6; }
  bool Holds(int i) const { return offset <= i && i < offset + size(); }

  Basis AsBasis() const {
    Basis basis = {size(), size(), 1, {{lmin, lmax, 1, size(), 0}}, {}, {zet}};
    for (int i = 0; i < size() * size(); ++i) basis.sphi.push_back(i % (size() + 1) == 0 ? 1 : 0);
    return basis;
  }
};

// Calls f(label, index into the block) for each line of hab.
template <class F>
void ForEachHab(const Side& a, const Side& b, F f) {
  for (int i = 0; i < a.size() * b.size(); ++i) {
    f(absl::StrCat("hab ", b.offset + i / a.size(), " ", a.offset + i % a.size()), i);
  }
}

// Calls f(label, array, index of the first of three values) for the lines after hab.
template <class F>
void ForEachGradientRow(F f) {
  f("force_a", "forces", 0);
  f("force_b", "forces", 3);
  for (int i = 0; i < 3; ++i) f(absl::StrCat("virial ", i), "virial", 3 * i);
}

std::string Encode(std::string text, const rankmux_level& level, const Side& a, const Side& b,
                   const NamedArrays& outputs) {
  const Doubles& grid = outputs.at("grid");
  const int nx = level.npts_local[0], ny = level.npts_local[1];
  absl::StrAppend(&text, "ngrid_nonzero ", grid.size() - std::ranges::count(grid, 0.0), "\n");
  for (int i = 0; i < std::ssize(grid); ++i) {
    if (grid[i] == 0) continue;
    absl::StrAppendFormat(&text, "grid %d %d %d %.21e\n", i % nx, i / nx % ny, i / nx / ny,
                          grid[i]);
  }
  ForEachHab(a, b, [&](const std::string& label, int i) {
    absl::StrAppendFormat(&text, "%s %.21e\n", label, outputs.at("hab")[i]);
  });
  ForEachGradientRow([&](const std::string& label, const char* array, int i) {
    const double* v = &outputs.at(array)[i];
    absl::StrAppendFormat(&text, "%s %.21e %.21e %.21e\n", label, v[0], v[1], v[2]);
  });
  return text + "#THE_END\n";
}

void ReadResults(Lines& lines, const rankmux_level& level, const Side& a, const Side& b,
                 NamedArrays& arrays) {
  const int32_t* n = level.npts_local;
  Doubles& grid = arrays["grid"] = Doubles(PointsOf(level));
  for (int count = lines.ReadInRange("ngrid_nonzero", 0, PointsOf(level)); count > 0; --count) {
    std::array<int, 3> at = {};
    double value = 0;
    lines.Read("grid", at[0], at[1], at[2], value);
    for (int d = 0; d < 3; ++d) lines.Require("a grid index", at[d], 0, n[d] - 1);
    grid[(at[2] * n[1] + at[1]) * n[0] + at[0]] = value;
  }
  ForEachHab(a, b, [&](const std::string& label, int) {
    lines.Read(label, arrays["hab"].emplace_back());
  });
  ForEachGradientRow([&](const std::string& label, const char* array, int i) {
    arrays[array].resize(i + 3);
    lines.Read3(label, &arrays[array][i]);
  });
  lines.Read("#THE_END");
  lines.ExpectEnd();
}

}  // namespace

GridCapture ParseTaskFile(const std::string& text) {
  Lines lines(text);
  GridCapture capture = {.atom_positions = Doubles(6), .atom_kinds = {0, 1}, .block_offsets = {0}};
  rankmux_task& task = capture.tasks.emplace_back(rankmux_task{.jatom = 1});
  rankmux_level& level = capture.levels.emplace_back();
  Side a, b;
  int func = 0;
  double rscale = 0;

  lines.Read("#Grid task v10");
  capture.orthorhombic = lines.ReadInRange("orthorhombic", 0, 1) != 0;
  lines.Read("border_mask", task.border_mask);
  lines.Read("func", func);
  a.lmax = lines.ReadInRange("la_max", 0, kMaxL);
  a.lmin = lines.ReadInRange("la_min", 0, a.lmax);
  b.lmax = lines.ReadInRange("lb_max", 0, kMaxL);
  b.lmin = lines.ReadInRange("lb_min", 0, b.lmax);
  lines.Read("zeta", a.zet);
  lines.Read("zetb", b.zet);
  lines.Read("rscale", rscale);
  for (int i = 0; i < 3; ++i) lines.Read3(absl::StrCat("dh ", i), level.dh[i]);
  for (int i = 0; i < 3; ++i) lines.Read3(absl::StrCat("dh_inv ", i), level.dh_inv[i]);
  lines.Read3("ra", capture.atom_positions.data());
  lines.Read3("rab", task.rab);
  lines.Read3("npts_global", level.npts_global);
  lines.Read3("npts_local", level.npts_local);
  for (const int n : level.npts_local) lines.Require("npts_local", n, 1, 1 << 16);
  lines.Require("the product of npts_local", PointsOf(level), 1, kMaxPoints);
  lines.Read3("shift_local", level.shift_local);
  lines.Read3("border_width", level.border_width);
  lines.Read("radius", task.radius);
  a.offset = lines.ReadInRange("o1", 0, kMaxMatrixEdge);
  b.offset = lines.ReadInRange("o2", 0, kMaxMatrixEdge);
  a.edge = lines.ReadInRange("n1", a.offset + a.size(), kMaxMatrixEdge);
  b.edge = lines.ReadInRange("n2", b.offset + b.size(), kMaxMatrixEdge);

  // The file knows no pair weight, which is 2 between different atoms. Only collocate is scaled.
  for (int j = 0; j < b.edge; ++j) {
    for (int i = 0; i < a.edge; ++i) {
      double value = 0;
      lines.Read(absl::StrCat("pab ", j, " ", i), value);
      if (!a.Holds(i) || !b.Holds(j)) continue;
      capture.arrays["pab"].push_back(value / 2);
      capture.arrays["scaled pab"].push_back(rscale * value / 2);
    }
  }
  capture.encode = [inputs = std::string(lines.consumed()), level, a, b](const auto& outputs) {
    return Encode(inputs, level, a, b, outputs);
  };
  ReadResults(lines, level, a, b, capture.arrays);

  // The force of a symmetric product is what rounding leaves of terms the size of the virial, and
  // so is the recorded one. CP2K's own replay allows 1e-8 for that; this never allows more.
  double& scale = capture.least_scales["forces"] = 1;
  for (const double v : capture.arrays["virial"]) scale = std::clamp(std::abs(v), scale, 1e4);

  capture.buffer_length = int64_t{a.size()} * b.size();
  capture.kinds = {a.AsBasis(), b.AsBasis()};
  capture.collocates = {{func, "scaled pab", {"grid"}}};
  capture.integrates = {{func == RANKMUX_FUNC_TAU, {"grid"}, "hab", "pab", "forces", "virial"}};
  return capture;
}

}  // namespace rankmux::tools
