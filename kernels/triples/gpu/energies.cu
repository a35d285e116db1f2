// Turns the products of a DeviceBox into partial energies. A warp owns a partial, and takes
// kHolesAtOnce Holes of one tuple after another. A lane gathers the permutations of one Holes in
// registers, so each element of each Y is read once. The kernel is bound by these reads.

#include <algorithm>

#include "base/rounding.h"
#include "kernels/gpu/device.h"
#include "kernels/triples/energy.h"
#include "kernels/triples/gpu/products.h"

namespace rankmux::triples::gpu {
namespace {

constexpr int kEnergyThreads = kWarps * kWarpSize;

// The X of one tuple, as TupleEnergy reads it.
template <class Number, Spins kSpins, int kSets>
class SumOfProducts {
 public:
  __device__ SumOfProducts(const DeviceBox& work, const Products& products, Tuple tuple)
      : products_(products) {
    const auto [a, b, c] = tuple;
    for (int set = 0; set < kSets; ++set) {
      ys_[set][0] = products.Y(work, set, kB, a, b, c);
      ys_[set][1] = products.Y(work, set, kC, a, c, b);
    }
  }

  __device__ Number operator()(int set, int i, int j, int k) const {
    const auto& [of_b, of_c] = ys_[set % kSets];
    return At(of_b, i, j, k) + At(of_c, i, k, j);
  }

 private:
  __device__ Number At(const double* y, int i, int s, int u) const {
    constexpr bool kIsTriangle = kSpins == Spins::kAlike;
    constexpr int kWidth = kWidthOf<Number>;
    const int row =
        kIsTriangle ? RowOrder::InTriangle(s, i) : products_.of[kLong].order.InBands(s, i);
    const int index = u * kWidth * products_.stride + row;
    const auto load = [&](int at) { return kIsTriangle ? LoadIf(s < i, y, at) : LoadAt(y, at); };
    if constexpr (kWidth == 2) {
      return {load(index), load(index + products_.stride)};
    } else {
      return load(index);
    }
  }

  const Products& products_;
  const double* ys_[kSets][2];  // For h = b and h = c.
};

template <class Number, Spins kSpins, int kSets>
__global__ __launch_bounds__(kEnergyThreads) void SumEnergies(
    const RANKMUX_GRID_CONSTANT DeviceBox work, const RANKMUX_GRID_CONSTANT Products products) {
  const int partial = BlockX() * kWarps + Warp();
  if (partial >= work.num_partials) return;
  const auto& [as, bs, cs] = work.box.spans;
  const int turns = DivideRoundingUp(work.num_holes, kHolesAtOnce);
  double sums[2] = {};
  for (int item = partial; item < work.places() * turns; item += work.num_partials) {
    const int place = item / turns, first = item % turns * kHolesAtOnce;
    const Tuple tuple = {as.begin + place / cs.size() / bs.size(),
                         bs.begin + place / cs.size() % bs.size(), cs.begin + place % cs.size()};
    if (!work.box.RunOfC(tuple.a, tuple.b).Holds(tuple.c)) continue;

    const SumOfProducts<Number, kSpins, kSets> x(work, products, tuple);
    TupleEnergy<Number, kSpins> energy(work.layout, work.box.spin_case, work.panels, tuple,
                                       work.ei);
    const int end = std::min(work.num_holes, first + kHolesAtOnce);
    for (int i = first + Lane(); i < end; i += kWarpSize) energy.Add(work.holes[i], x, kSets == 2);
    sums[0] += energy.t;
    sums[1] += energy.ct;
  }
  for (int set = 0; set < kSets; ++set) {
    const double sum = WarpSum(sums[set]);
    if (Lane() == 0) work.partials[partial * kSets + set] += sum;
  }
}

template <class Number>
void LaunchFor(Stream& stream, const DeviceBox& work, const Products& products) {
  const Spins spins = work.box.spin_case.spins;
  const auto kernel = spins == Spins::kAlike   ? SumEnergies<Number, Spins::kAlike, 1>
                      : spins == Spins::kMixed ? SumEnergies<Number, Spins::kMixed, 1>
                      : work.layout.sets == 1  ? SumEnergies<Number, Spins::kSummed, 1>
                                               : SumEnergies<Number, Spins::kSummed, 2>;
  Launch(stream, kernel, {DivideRoundingUp(work.num_partials, kWarps)}, kEnergyThreads, work,
         products);
}

}  // namespace

void LaunchEnergies(Stream& stream, const DeviceBox& work, const Products& products) {
  (work.layout.width == 2 ? LaunchFor<Complex> : LaunchFor<double>)(stream, work, products);
}

}  // namespace rankmux::triples::gpu
