// Whether a whole product is worth sending, and to how many daemons.

#ifndef RANKMUX_CLIENT_CP2K_SPARSE_COSTS_H_
#define RANKMUX_CLIENT_CP2K_SPARSE_COSTS_H_

#include <algorithm>
#include <cmath>

#include "client/cp2k/groups/machine.h"

namespace rankmux::cp2k::sparse {

// Whether the dimensions alone show that a product is too small.
inline bool IsTiny(double rows, double inner, double columns) {
  return rows * inner * columns < 3e6;
}

// How a product is shared out.
struct Spread {
  // The largest fractions of A and of B that any one team, or node, needs.
  struct Need {
    double of_a = 1, of_b = 1;
  };

  double teams = 1;
  Need of_team, of_node;
};

// What all ranks together have of a product.
struct ProductCosts {
  // As if the blocks were spread evenly.
  double flops() const { return 2 * a_values * b_values / std::max(1.0, inner); }
  double bytes() const { return 8 * (a_values + b_values + c_values); }
  double BytesFor(Spread::Need need) const {
    return 8 * (need.of_a * a_values + need.of_b * b_values);
  }

  // What one node receives.
  double NetworkBytes(const Spread& spread) const {
    return std::max(0.0, BytesFor(spread.of_node) - BytesFor({}) / machine.nodes);
  }

  // Only transfers between nodes make panels worth their cost.
  double Panels(const Spread& spread) const {
    const double each = panel_bytes * std::max(2.0, machine.ranks / machine.nodes);
    return machine.nodes > 1 ? std::clamp(std::ceil(BytesFor(spread.of_node) / each), 1.0, 256.0)
                             : 1;
  }

  // What DBCSR or DBM take at least. Their ranks pass the operands round a square grid, which takes
  // no fewer bytes through the network than ours.
  double LibrarySeconds(const Spread& spread) const {
    const double passes = (1 + std::sqrt(machine.ranks)) / 2;
    return 100e-6 + machine.AllToAllSeconds(25e-6) +
           std::max((passes * bytes() / 1.5e9 + flops() / 30e9) / machine.cores(),
                    NetworkBytes(spread) / Machine::kNetworkBytesPerSecond);
  }

  // Other groups want the GPU and its bus too. On average half of them are ahead.
  double ServedSeconds(const Spread& spread) const {
    const double panels = Panels(spread), received = NetworkBytes(spread);
    const double sorting = spread.teams > 1 ? 100e-6 + bytes() / (10e9 * machine.ranks) : 0;
    const double on_host = machine.CopySeconds(bytes() / machine.nodes) +
                           received / Machine::kNetworkBytesPerSecond +
                           panels * 12 * machine.ExchangeSeconds();
    const double on_gpu =
        (1 + machine.GroupsOnGpu(spread.teams)) / 2 *
        (panels * 150e-6 + (BytesFor(spread.of_team) + 8 * c_values / spread.teams) / 25e9 +
         machine.GpuSeconds(flops() / spread.teams, 5e12));
    return 250e-6 + sorting + std::max(on_host, on_gpu) + std::min(on_host, on_gpu) / panels;
  }

  bool IsTooSlowToRepeat() const { return LibrarySeconds({}) > 10e-3; }

  Machine machine;
  double a_values, b_values, c_values;  // Elements, with those that a symmetry implies.
  double inner;
  double panel_bytes;  // For each rank.
};

}  // namespace rankmux::cp2k::sparse

#endif  // RANKMUX_CLIENT_CP2K_SPARSE_COSTS_H_
