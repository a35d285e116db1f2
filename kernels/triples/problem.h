// What a triples job is given: its sizes, and which tensors it has.

#ifndef RANKMUX_KERNELS_TRIPLES_PROBLEM_H_
#define RANKMUX_KERNELS_TRIPLES_PROBLEM_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "kernels/triples/layout.h"

namespace rankmux::triples {

inline constexpr int kMaxOccupied = 1000;
inline constexpr int kMaxVirtual = 10000;
inline constexpr int kMaxAuxiliary = 100000;

// In the order of v1::Tensor.
enum class Tensor : uint8_t {
  kEi,
  kEa,
  kTph,
  kTpphh,
  kVpphh,
  kVhhhp,
  kVppph,
  kJhhhp,
  kJppph,
  kFph,
  kLpp,
  kLph
};
inline constexpr int kNumTensors = 12;

// A spin block of a tensor. Of four indices, the first and third have spin s, and the others t.
// Fewer indices all have s, which then equals t.
struct Block {
  // p for a particle, h for a hole, and x for a fitting function.
  std::string_view indices() const;

  auto operator<=>(const Block&) const = default;

  Tensor tensor;
  int s = 0, t = 0;
};

struct Orbitals {
  int no = 0, nv = 0;
};

struct Problem {
  absl::Status Check() const;

  // These need a Problem that has passed Check.
  Layout layout() const;
  std::vector<Block> blocks() const;  // Those of Fph may be left out.
  absl::Status CheckHas(Block block) const;
  std::string NameOf(Block block) const;
  std::vector<int64_t> ShapeOf(Block block) const;
  int WidthOf(Block block) const { return is_complex && block.tensor > Tensor::kEa ? 2 : 1; }
  uint64_t DoublesOf(Block block) const;

  int no = 0, nv = 0;  // Of a closed shell, or of alpha.
  bool is_complex = false;
  bool with_ct = false;
  std::optional<Orbitals> beta;
  int naux = 0;

  // For each tensor: whether its last index runs fastest, not its first.
  std::array<bool, kNumTensors> row_major = {};
};

}  // namespace rankmux::triples

#endif  // RANKMUX_KERNELS_TRIPLES_PROBLEM_H_
