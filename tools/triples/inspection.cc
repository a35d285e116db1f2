#include "tools/triples/inspection.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "absl/strings/str_format.h"
#include "tools/common/bad_input.h"
#include "tools/common/output.h"

namespace rankmux::tools {
namespace {

// Relative to a tensor's norm. Converged amplitudes have up to 1e-10.
constexpr double kMostAsymmetry = 1e-5;

// The exponent of a double whose bytes are swapped is random, or zero.
void WarnOfByteOrder(const TensorFile& file, std::span<const double> piece) {
  const auto is_plausible = [](double x) { return std::abs(x) > 1e-40 && std::abs(x) < 1e10; };
  int as_given = 0, as_swapped = 0;
  for (const double value : piece.first(std::min<size_t>(piece.size(), 1 << 16))) {
    as_given += is_plausible(value) ? 1 : 0;
    as_swapped +=
        is_plausible(std::bit_cast<double>(__builtin_bswap64(std::bit_cast<uint64_t>(value)))) ? 1
                                                                                               : 0;
  }
  if (as_swapped > 2 * as_given) {
    PrintError(absl::StrFormat(
        "warning: %s looks byte-swapped: it has values such as %g, and must be little-endian",
        file.flag(),
        *std::ranges::find_if(piece, [&](double x) { return x != 0 && !is_plausible(x); })));
  }
}

}  // namespace

void Inspection::Look(const TensorFile& file, uint64_t offset, std::span<const double> piece) {
  if (offset == 0) {
    squares_ = asymmetry_ = 0;
    WarnOfByteOrder(file, piece);
  }
  if (file.tensor() <= RANKMUX_EA)
    samples_[file.tensor()].insert(samples_[file.tensor()].end(), piece.begin(), piece.end());
  if (file.tensor() != RANKMUX_TPPHH && file.tensor() != RANKMUX_VPPHH) return;
  KeepSample(offset, piece, file);
  AddToSymmetry(offset, piece, file);
  if (offset + piece.size() == job_.DoublesOf(file.tensor()) &&
      std::abs(asymmetry_) > kMostAsymmetry * std::sqrt(squares_)) {
    throw BadInput(
        absl::StrFormat("%s is not symmetric: element [a,b,i,j] must equal [b,a,j,i]. Check that "
                        "its indices are in this order, with the %s fastest",
                        file.flag(), file.row_major() ? "last" : "first"));
  }
}

// With random vectors u and v over the pairs (a, i), the projection is the sum of T[a,b,i,j] times
// u[a,i] v[b,j] - v[a,i] u[b,j]. It takes no second look at any element.
void Inspection::AddToSymmetry(uint64_t offset, std::span<const double> piece,
                               const TensorFile& file) {
  const uint64_t width = job_.is_complex ? 2 : 1;
  const uint64_t fast = file.row_major() ? job_.no : job_.nv, slow = job_.no + job_.nv - fast;
  std::vector<std::array<double, 2>> weights(fast * slow);
  std::minstd_rand random(1);
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (auto& [u, v] : weights) u = uniform(random), v = uniform(random);

  for (uint64_t n = 0; n < piece.size();) {
    const uint64_t line = (offset + n) / width / fast;
    const auto [u, v] = weights[line % fast + fast * (line / fast / slow)];
    const auto* firsts = &weights[fast * (line / fast % slow)];
    for (uint64_t at = (offset + n) % (width * fast); at < width * fast && n < piece.size();
         ++at, ++n) {
      const auto [first_u, first_v] = firsts[at >> (width - 1)];
      squares_ += piece[n] * piece[n];
      asymmetry_ += piece[n] * (first_u * v - first_v * u);
    }
  }
}

// By symmetry it does not matter which of a and b is the faster.
void Inspection::KeepSample(uint64_t offset, std::span<const double> piece,
                            const TensorFile& file) {
  const uint64_t width = job_.is_complex ? 2 : 1, holes = uint64_t{1} * job_.no * job_.no,
                 particles = uint64_t{1} * job_.nv * job_.nv;
  std::vector<double>& sample = samples_[file.tensor()];
  for (uint64_t n = sample.size(); n < width * particles; ++n) {
    const uint64_t element =
        file.row_major() ? n / width * holes + holes - 1 : (holes - 1) * particles + n / width;
    if (element * width + n % width >= offset + piece.size()) return;
    sample.push_back(piece[element * width + n % width - offset]);
  }
}

// To first order, T2 is Vpphh over the difference of the orbital energies.
void Inspection::WarnOfSwappedFiles() const {
  const std::vector<double>&ei = samples_[RANKMUX_EI], &ea = samples_[RANKMUX_EA];
  const auto misfit = [&](const std::vector<double>& t, const std::vector<double>& v) {
    double error = 0, norm = 0;
    for (size_t n = 0; n < t.size(); ++n) {
      const size_t ab = job_.is_complex ? n / 2 : n;
      error += std::pow(t[n] - v[n] / (2 * ei.back() - ea[ab % job_.nv] - ea[ab / job_.nv]), 2);
      norm += t[n] * t[n];
    }
    return std::sqrt(error / norm);
  };
  const std::vector<double>&t = samples_[RANKMUX_TPPHH], &v = samples_[RANKMUX_VPPHH];
  if (misfit(v, t) < std::min(0.6, 0.85 * misfit(t, v))) {
    PrintError(
        "warning: --Tpphh and --Vpphh look swapped: the first has what look like integrals, and "
        "the second their amplitudes");
  }
}

}  // namespace rankmux::tools
