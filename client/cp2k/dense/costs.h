// Whether a dense call is worth sending.

#ifndef RANKMUX_CLIENT_CP2K_DENSE_COSTS_H_
#define RANKMUX_CLIENT_CP2K_DENSE_COSTS_H_

#include <algorithm>
#include <cmath>

#include "client/cp2k/dense/call.h"
#include "client/cp2k/groups/machine.h"

namespace rankmux::cp2k::dense {

// The time in which the daemon loads its libraries and their kernels.
inline constexpr double kLoadingSeconds = 0.4;

// Once the calls so far would have saved the first of these times, the daemon starts to load.
// Nothing is sent before they would have saved the second.
inline constexpr double kSavingsToLoad = 0.01, kSavingsToSend = 0.1;

// A subgroup cannot go by its past. It assumes that so many such calls will come.
inline constexpr double kExpectedCalls = 100;

struct Costs {
  // Whether the dimensions alone show that a call is too small.
  static bool IsTiny(const Call& call) {
    return FlopsOf(call) < (call.is_eigenproblem() ? 8e6 : 5e7);
  }

  static double FlopsOf(const Call& call) {
    const double n = call.c.rows.size, scale = call.c.width * call.c.width;
    switch (call.routine) {
      case rankmux_v1_DENSE_ROUTINE_MULTIPLY: {
        const bool is_half =
            call.c.form != kGeneral || call.a.form == kTriangular || call.b.form == kTriangular;
        return scale * (is_half ? 1 : 2) * call.a.elements() * call.c.columns.size;
      }
      case rankmux_v1_DENSE_ROUTINE_SOLVE:
      case rankmux_v1_DENSE_ROUTINE_REDUCE:
        return scale * call.a.rows.size * call.c.elements();
      case rankmux_v1_DENSE_ROUTINE_INVERT_FACTORED:
        return scale * 2 * n * n * n / 3;
      case rankmux_v1_DENSE_ROUTINE_DIAGONALISE:
        return scale * 2 * n * n * (n + call.c.columns.size);
      default:
        return scale * n * n * n / 3;
    }
  }

  double bytes() const {
    return 8.0 * call.c.width *
           (call.a.elements() + call.b.elements() + (call.reads_c() ? 2 : 1) * call.c.elements());
  }

  // What CP2K's libraries take at least. Their ranks pass the operands round a square grid, and a
  // solver has an exchange for each row, or for each block of rows.
  double LibrarySeconds() const {
    const double ranks = machine.ranks;
    const double arithmetic = FlopsOf(call) / (machine.cores() * (call.is_product() ? 50e9 : 30e9));
    if (ranks == 1) return arithmetic;
    const double for_each_row = call.is_product() ? 0 : call.is_eigenproblem() ? 25e-6 : 1e-6;
    return arithmetic + 10e-6 * ranks + std::sqrt(ranks) * bytes() / (ranks * 4e9) +
           for_each_row * call.c.rows.size;
  }

  // Other groups want the GPU and its bus at the same time.
  double ServedSeconds() const {
    const double for_each_row = call.is_product() ? 0 : call.is_eigenproblem() ? 11e-6 : 0.5e-6;
    const double rate = call.is_product() ? 25e12 : call.is_eigenproblem() ? 3.5e12 : 10e12;
    const double on_device =
        for_each_row * call.c.rows.size + machine.GpuSeconds(FlopsOf(call), rate);
    return 300e-6 + machine.CopySeconds(bytes()) +
           machine.GroupsOnGpu() * (bytes() / 45e9 + on_device);
  }

  double SavedSeconds() const { return LibrarySeconds() - ServedSeconds(); }
  bool IsTooSlowToRepeat() const { return LibrarySeconds() > 10e-3; }

  const Call& call;
  Machine machine;
};

}  // namespace rankmux::cp2k::dense

#endif  // RANKMUX_CLIENT_CP2K_DENSE_COSTS_H_
