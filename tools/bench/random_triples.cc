#include "tools/bench/random_triples.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "tools/bench/random.h"
#include "tools/common/bad_input.h"
#include "tools/triples/sizes.h"

namespace rankmux::tools {
namespace {

struct Block {
  rankmux_tensor tensor;
  rankmux_spins spins;
  uint64_t doubles;
};

// All but the orbital energies.
std::vector<Block> BlocksOf(const rankmux_tensors_desc& job) {
  std::vector<Block> blocks;
  const auto add = [&](rankmux_tensor tensor, std::string_view indices, int open_blocks) {
    for (int spins = 0; spins < (job.is_open_shell != 0 ? open_blocks : 1); ++spins) {
      uint64_t doubles = job.is_complex != 0 ? 2 : 1;
      for (size_t n = 0; n < indices.size(); ++n) {
        const bool is_beta = spins == RANKMUX_BETA ||
                             spins == (n % 2 == 0 ? RANKMUX_BETA_ALPHA : RANKMUX_ALPHA_BETA);
        doubles *= indices[n] == 'x'   ? job.naux
                   : indices[n] == 'p' ? job.nv
                   : is_beta           ? job.no_beta
                                       : job.no;
      }
      blocks.push_back({tensor, static_cast<rankmux_spins>(spins), doubles});
    }
  };
  add(RANKMUX_TPH, "ph", 2);
  add(RANKMUX_TPPHH, "pphh", 3);
  add(RANKMUX_VHHHP, "hhhp", 4);
  job.naux > 0 ? add(RANKMUX_LPH, "phx", 2) : add(RANKMUX_VPPHH, "pphh", 3);
  job.naux > 0 ? add(RANKMUX_LPP, "ppx", 2) : add(RANKMUX_VPPPH, "ppph", 4);
  if (job.with_ct != 0) add(RANKMUX_JHHHP, "hhhp", 4);
  if (job.with_ct != 0) add(RANKMUX_JPPPH, "ppph", 4);
  return blocks;
}

}  // namespace

rankmux_tensors_desc WithSizes(const std::string& text, rankmux_tensors_desc job) {
  using Halves = std::pair<std::string, std::string>;
  const Halves sizes = absl::StrSplit(absl::AsciiStrToLower(text), absl::MaxSplits('x', 1));
  const Halves holes = absl::StrSplit(sizes.first, absl::MaxSplits('+', 1));
  const auto parse = [&](const std::string& word, int least, int most) {
    if (int number = 0; absl::SimpleAtoi(word, &number) && number >= least && number <= most)
      return number;
    throw BadInput(absl::StrFormat(
        "--sizes: %s is not NOxNV or ALPHA+BETAxNV, with no in 1..%d and nv in 2..%d", text,
        TriplesSize::kMaxOccupied, TriplesSize::kMaxVirtual));
  };
  job.no = parse(holes.first, 1, TriplesSize::kMaxOccupied);
  job.nv = parse(sizes.second, 2, TriplesSize::kMaxVirtual);
  if (holes.first == sizes.first) return job;
  job.is_open_shell = 1;
  job.no_beta = parse(holes.second, 1, TriplesSize::kMaxOccupied);
  job.nv_beta = job.nv;
  return job;
}

std::vector<TuplesOfSpins> TuplesOf(const rankmux_tensors_desc& job) {
  const TriplesSize closed = {job.no, job.nv, job.is_complex != 0};
  if (job.is_open_shell == 0) return {{closed.tuples(), closed.flops_per_tuple()}};
  const uint64_t nv = job.nv;
  const double per_term = job.is_complex != 0 ? 8 : 2;
  std::vector<TuplesOfSpins> all;
  for (const auto& [no, other] : {std::pair(job.no, job.no_beta), std::pair(job.no_beta, job.no)}) {
    const double pairs = no * (no - 1) / 2.0;
    if (no >= 3 && nv >= 3)
      all.push_back(
          {nv * (nv - 1) * (nv - 2) / 6, per_term * pairs * (no - 2) * 3 * (job.nv + no)});
    if (no >= 2)
      all.push_back(
          {nv * nv * (nv - 1) / 2, per_term * pairs * other * 4 * (2 * job.nv + no + other)});
  }
  return all;
}

Tensors RandomTensors(const Client& client, const rankmux_tensors_desc& job) {
  Tensors tensors = client.CreateTensors(job);
  tensors.Write(RANKMUX_EI, std::vector(job.no, -1.0));
  tensors.Write(RANKMUX_EA, std::vector(job.nv, 1.0));
  if (job.is_open_shell != 0) {
    tensors.WriteBlock(RANKMUX_EI, RANKMUX_BETA, std::vector(job.no_beta, -1.0));
    tensors.WriteBlock(RANKMUX_EA, RANKMUX_BETA, std::vector(job.nv_beta, 1.0));
  }
  const std::vector<Block> blocks = BlocksOf(job);
  const Buffer noise = client.Allocate(
      std::min(std::ranges::max(blocks, {}, &Block::doubles).doubles, uint64_t{1} << 23));
  Randomize(noise);
  for (const auto& [tensor, spins, doubles] : blocks) {
    for (uint64_t offset = 0; offset < doubles; offset += noise.size())
      tensors.WriteBlock(tensor, spins, {noise.data(), std::min(noise.size(), doubles - offset)},
                         offset);
  }
  tensors.Seal();
  return tensors;
}

}  // namespace rankmux::tools
