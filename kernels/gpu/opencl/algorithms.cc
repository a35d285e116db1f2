#include "kernels/gpu/algorithms.h"

#include "base/rounding.h"
#include "kernels/gpu/opencl/algorithms_source.h"
#include "kernels/gpu/opencl/program.h"

namespace rankmux::gpu {
namespace {

constexpr int kThreads = 64, kStretch = 32;
constexpr int kDigitBits = 4, kDigits = 1 << kDigitBits;

Program program(kAlgorithmsSource, {RANKMUX_CONSTANT(kThreads), RANKMUX_CONSTANT(kStretch),
                                    RANKMUX_CONSTANT(kDigits)});

// DivideRoundingUp would overflow on the longest lists of visits.
int StretchesOf(int count) { return (count - 1) / kStretch + 1; }

template <class... Arguments>
void LaunchOver(Stream& stream, int count, const char* kernel, const Arguments&... arguments) {
  program.Launch(stream, kernel, {DivideRoundingUp(StretchesOf(count), kThreads)}, arguments...);
}

}  // namespace

void ExclusiveSum(Stream& stream, Arena& scratch, uint64_t* values, int count) {
  auto* before = scratch.Allocate<uint64_t>(stream, StretchesOf(count));
  if (count > kStretch) {
    LaunchOver(stream, count, "SumStretches", values, count, before);
    ExclusiveSum(stream, scratch, before, StretchesOf(count));
  }
  LaunchOver(stream, count, "ScanStretches", values, count, before);
}

void SortByKey(Stream& stream, Arena& scratch, KeysAndValues from, KeysAndValues to, int count,
               uint32_t key_limit) {
  const int passes = DivideRoundingUp(KeyBits(key_limit), kDigitBits);
  const KeysAndValues spare = {scratch.Allocate<uint32_t>(stream, count),
                               scratch.Allocate<uint64_t>(stream, count)};
  const int entries = kDigits * StretchesOf(count);
  auto* histogram = scratch.Allocate<uint64_t>(stream, entries);
  for (int pass = 0; pass < passes; ++pass) {
    const KeysAndValues next = (passes - pass) % 2 == 1 ? to : spare;
    LaunchOver(stream, count, "CountDigits", from.keys, count, pass * kDigitBits, histogram);
    ExclusiveSum(stream, scratch, histogram, entries);
    LaunchOver(stream, count, "ScatterByDigit", from.keys, from.values, next.keys, next.values,
               count, pass * kDigitBits, histogram);
    from = next;
  }
}

}  // namespace rankmux::gpu
