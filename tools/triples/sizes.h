// The sizes of a triples job, and of its tensors.

#ifndef RANKMUX_TOOLS_TRIPLES_SIZES_H_
#define RANKMUX_TOOLS_TRIPLES_SIZES_H_

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "rankmux/rankmux.h"

namespace rankmux::tools {

struct TensorSpec {
  std::string_view name;     // As in atrip's flags.
  std::string_view indices;  // p for a virtual orbital, h for an occupied one.
  std::string_view meaning;
};

// In the order of rankmux_tensor.
inline constexpr std::array<TensorSpec, RANKMUX_FPH + 1> kTensorSpecs = {
    {{"ei", "h", "Occupied orbital energies"},
     {"ea", "p", "Virtual orbital energies"},
     {"Tph", "ph", "Singles amplitudes"},
     {"Tpphh", "pphh", "Doubles amplitudes"},
     {"Vpphh", "pphh", "The integrals <ab|ij>"},
     {"Vhhhp", "hhhp", "The integrals <ij|ka>"},
     {"Vppph", "ppph", "The integrals <ab|ci>"},
     {"Jhhhp", "hhhp", "What (cT) has in place of Vhhhp"},
     {"Jppph", "ppph", "What (cT) has in place of Vppph"},
     {"Fph", "ph", "The Fock matrix <a|f|i>, if the orbitals are not Hartree-Fock ones"}}};

// The tuples [first, end).
struct TupleRange {
  uint64_t size() const { return end - first; }
  bool operator==(const TupleRange&) const = default;

  uint64_t first, end;
};

struct TriplesSize {
  static constexpr int kMaxOccupied = 1000, kMaxVirtual = 10000;

  std::vector<uint64_t> ShapeOf(int tensor) const {
    std::vector<uint64_t> shape;
    for (const char index : kTensorSpecs[tensor].indices) shape.push_back(index == 'p' ? nv : no);
    return shape;
  }

  bool IsComplex(int tensor) const { return is_complex && tensor > RANKMUX_EA; }

  uint64_t DoublesOf(int tensor) const {
    uint64_t doubles = IsComplex(tensor) ? 2 : 1;
    for (const uint64_t length : ShapeOf(tensor)) doubles *= length;
    return doubles;
  }

  uint64_t tuples() const { return uint64_t{1} * nv * (nv + 1) * (nv + 2) / 6 - nv; }

  // As atrip counts them, which leaves out (cT).
  double flops_per_tuple() const { return 12.0 * no * no * no * (no + nv) * (is_complex ? 4 : 1); }

  rankmux_tensors_desc desc(uint64_t device_bytes) const {
    return {.no = no,
            .nv = nv,
            .is_complex = is_complex ? 1 : 0,
            .with_ct = with_ct ? 1 : 0,
            .device_bytes = device_bytes};
  }

  bool operator==(const TriplesSize&) const = default;

  int no = 0, nv = 0;
  bool is_complex = false;
  bool with_ct = false;
};

}  // namespace rankmux::tools

#endif  // RANKMUX_TOOLS_TRIPLES_SIZES_H_
