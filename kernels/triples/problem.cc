#include "kernels/triples/problem.h"

#include "absl/strings/str_format.h"
#include "base/status.h"

namespace rankmux::triples {
namespace {

struct Description {
  std::string_view name, indices;
};

constexpr Description kTensors[kNumTensors] = {
    {"ei", "h"},       {"ea", "p"},       {"Tph", "ph"},     {"Tpphh", "pphh"},
    {"Vpphh", "pphh"}, {"Vhhhp", "hhhp"}, {"Vppph", "ppph"}, {"Jhhhp", "hhhp"},
    {"Jppph", "ppph"}, {"Fph", "ph"},     {"Lpp", "ppx"},    {"Lph", "phx"}};

absl::Status CheckSize(std::string_view name, int size, int least, int most) {
  if (size >= least && size <= most) return absl::OkStatus();
  return Invalid("%s is %d, and must be in %d..%d", name, size, least, most);
}

// Empty if the job has the block.
std::string_view WhyNot(const Problem& problem, Block block) {
  using enum Tensor;
  const auto [tensor, s, t] = block;
  if (!problem.beta && s + t > 0) return "the shell is closed";
  if (s != t && block.indices().size() < 4) return "its indices have one spin";
  if (s > t && block.indices() == "pphh") return "that block follows from alpha-beta";
  if ((tensor == kJhhhp || tensor == kJppph) && !problem.with_ct) return "(cT) was not asked for";
  if ((tensor == kLpp || tensor == kLph) && problem.naux == 0) return "naux is zero";
  if ((tensor == kVpphh || tensor == kVppph) && problem.naux > 0)
    return "it is built from the factors";
  return "";
}

}  // namespace

std::string_view Block::indices() const { return kTensors[static_cast<int>(tensor)].indices; }

absl::Status Problem::Check() const {
  RETURN_IF_ERROR(CheckSize("no", no, beta ? 0 : 1, kMaxOccupied));
  RETURN_IF_ERROR(CheckSize("nv", nv, beta ? 0 : 1, kMaxVirtual));
  if (beta) {
    RETURN_IF_ERROR(CheckSize("no_beta", beta->no, 0, kMaxOccupied));
    RETURN_IF_ERROR(CheckSize("nv_beta", beta->nv, 0, kMaxVirtual));
  }
  RETURN_IF_ERROR(CheckSize("naux", naux, 0, kMaxAuxiliary));
  if (with_ct && (beta || naux > 0)) return Invalid("(cT) is for closed shells without factors");
  if (is_complex && naux > 0) return Invalid("a job with factors must be real");
  return absl::OkStatus();
}

Layout Problem::layout() const {
  const Orbitals second = beta.value_or(Orbitals());
  return {.no = {no, second.no},
          .nv = {nv, second.nv},
          .width = is_complex ? 2 : 1,
          .sets = with_ct ? 2 : 1,
          .naux = naux,
          .is_open = beta.has_value()};
}

std::vector<Block> Problem::blocks() const {
  std::vector<Block> all;
  for (int n = 0; n < 4 * kNumTensors; ++n) {
    const Block block = {static_cast<Tensor>(n / 4), n / 2 % 2, n % 2};
    if (WhyNot(*this, block).empty()) all.push_back(block);
  }
  return all;
}

absl::Status Problem::CheckHas(Block block) const {
  const std::string_view reason = WhyNot(*this, block);
  return reason.empty() ? absl::OkStatus() : Invalid("%s is given, but %s", NameOf(block), reason);
}

std::string Problem::NameOf(Block block) const {
  constexpr std::string_view kSpins[2][2] = {{"alpha", "alpha-beta"}, {"beta-alpha", "beta"}};
  std::string name(kTensors[static_cast<int>(block.tensor)].name);
  if (!beta && block.s + block.t == 0) return name;
  return absl::StrFormat("%s (%s)", name, kSpins[block.s][block.t]);
}

std::vector<int64_t> Problem::ShapeOf(Block block) const {
  const Layout sizes = layout();
  std::vector<int64_t> shape;
  for (const char index : block.indices()) {
    const int spin = shape.size() % 2 == 0 ? block.s : block.t;
    shape.push_back(index == 'p' ? sizes.nv[spin] : index == 'h' ? sizes.no[spin] : naux);
  }
  return shape;
}

uint64_t Problem::DoublesOf(Block block) const {
  uint64_t doubles = WidthOf(block);
  for (const int64_t length : ShapeOf(block)) doubles *= length;
  return doubles;
}

}  // namespace rankmux::triples
