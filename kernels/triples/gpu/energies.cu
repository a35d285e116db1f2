// Turns the products of a DeviceBox into partial energies. A warp owns a partial, and takes
// kHolesAtOnce Holes of one tuple after another. A lane gathers the permutations of one Holes in
// registers, so each element of each product is read once. The kernel is bound by these
// scattered reads.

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
      for (const Shape shape : {kLong, kShort}) {
        columns_[set][shape][0] = products.Columns(work, set, shape, kB, a, b, c);
        columns_[set][shape][1] = products.Columns(work, set, shape, kC, a, c, b);
      }
    }
  }

  __device__ Number operator()(int set, int i, int j, int k) const {
    const auto& [longs, shorts] = columns_[set % kSets];
    const Number sum = At<kLong>(longs[0], i, j, k) + At<kLong>(longs[1], i, k, j);
    if (kSpins == Spins::kAlike) return sum;
    return sum + (At<kShort>(shorts[0], j, k, i) + At<kShort>(shorts[1], k, j, i));
  }

 private:
  template <Shape kShape>
  __device__ Number At(const double* columns, int fast, int slow, int hole) const {
    constexpr bool kIsTriangular = IsTriangular(kSpins, kShape);
    constexpr int kWidth = kWidthOf<Number>;
    // The first hole of one shape's rows is that of the other's columns.
    const int before =
        kIsTriangular ? slow * (slow - 1) / 2 : slow * products_.of[1 - kShape].holes;
    const int stride = products_.of[kShape].stride, index = hole * kWidth * stride + before + fast;
    const auto load = [&](int at) {
      return kIsTriangular ? LoadIf(fast < slow, columns, at) : LoadAt(columns, at);
    };
    if constexpr (kWidth == 2) {
      return {load(index), load(index + stride)};
    } else {
      return load(index);
    }
  }

  const Products& products_;
  const double* columns_[kSets][2][2];  // By Shape, and for h = b and h = c.
};

template <class Number, Spins kSpins, int kSets>
__global__ __launch_bounds__(kEnergyThreads) void SumEnergies(
    const RANKMUX_GRID_CONSTANT DeviceBox work, const RANKMUX_GRID_CONSTANT Products products,
    int partials) {
  const int partial = BlockX() * kWarps + Warp();
  if (partial >= partials) return;
  const auto& [as, bs, cs] = work.box.spans;
  const int turns = DivideRoundingUp(work.num_holes, kHolesAtOnce);
  double sums[2] = {};
  for (int item = partial; item < work.places() * turns; item += partials) {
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
  const int partials = std::min(work.num_partials, kEnergyBlocks * kWarps);
  Launch(stream, kernel, {DivideRoundingUp(partials, kWarps)}, kEnergyThreads, work, products,
         partials);
}

}  // namespace

void LaunchEnergies(Stream& stream, const DeviceBox& work, const Products& products) {
  (work.layout.width == 2 ? LaunchFor<Complex> : LaunchFor<double>)(stream, work, products);
}

}  // namespace rankmux::triples::gpu
