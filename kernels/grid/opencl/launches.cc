// The launches of ../gpu/planning.h and ../gpu/batch.h. OpenCL promises only 1 KB of arguments, so
// each call of a batch has launches of its own.

#include "base/rounding.h"
#include "kernels/gpu/opencl/program.h"
#include "kernels/grid/gpu/batch.h"
#include "kernels/grid/gpu/planning.h"
#include "kernels/grid/opencl/sweeps_source.h"
#include "kernels/grid/opencl/transforms_source.h"

namespace rankmux::grid::gpu {
namespace {

using rankmux::gpu::Program;

Program::Constants Constants(bool spills = false) {
  return {RANKMUX_CONSTANT(kMaxL),
          RANKMUX_CONSTANT(kMaxDegree),
          RANKMUX_CONSTANT(kMaxExtraDegree),
          RANKMUX_CONSTANT(kMaxLowDegree),
          RANKMUX_CONSTANT(kMaxLevels),
          RANKMUX_CONSTANT(kNegligibleExponent),
          RANKMUX_CONSTANT(kTileEdge),
          RANKMUX_CONSTANT(kTileDepth),
          RANKMUX_CONSTANT(kTileChunks),
          RANKMUX_CONSTANT(kTilePoints),
          RANKMUX_CONSTANT(kChunkDepth),
          RANKMUX_CONSTANT(kStripWidth),
          RANKMUX_CONSTANT(kPlanesAtOnce),
          RANKMUX_CONSTANT(kPlaceBits),
          RANKMUX_CONSTANT(kPlanningThreads),
          RANKMUX_CONSTANT(kSumThreads),
          RANKMUX_CONSTANT(kTransformThreads),
          RANKMUX_CONSTANT(kScratchSize),
          RANKMUX_CONSTANT(kGradientElements),
          RANKMUX_CONSTANT(kByGroup),
          RANKMUX_CONSTANT(kByBlock),
          {"kStencilsPerLevel", Tables::kStencilsPerLevel},
          {"kNumBands", Band::kNumIds},
          {"kSpills", spills ? 1 : 0}};
}

const Program::Fields kFields = {
#include "kernels/grid/opencl/fields.inc"
};

Program sweeps(kSweepsSource, Constants(), kFields);
Program transforms(kTransformsSource, Constants(), kFields);
Program spilling_transforms(kTransformsSource, Constants(/*spills=*/true), kFields);

template <class... Arguments>
void LaunchOver(Stream& stream, int threads, const char* kernel, const Arguments&... arguments) {
  sweeps.Launch(stream, kernel, {DivideRoundingUp(threads, kPlanningThreads)}, arguments...);
}

// Calls f(the host's list, call).
template <class F>
void ForEachCall(const Batch& batch, F f) {
  for (size_t i = 0; i < batch.lists.size(); ++i) f(*batch.lists[i], batch.calls[i]);
}

void LaunchTransform(Stream& stream, const char* kernel, const ResidentList& list, DeviceCall call,
                     Part part) {
  const bool spills = call.spill_size > 0;
  if (spills && part == kRest)
    call.spill += int64_t{call.spill_size} * TransformBlocks(list, call, kCore);
  (spills ? spilling_transforms : transforms)
      .Launch(stream, kernel, {TransformBlocks(list, call, part)}, call, list.part_runs[part],
              IntegrateLayout(list));
}

void LaunchIntegrate(Stream& stream, const char* kernel, const Batch& batch, Band band,
                     Range levels) {
  ForEachCall(batch, [&](const ResidentList& list, const DeviceCall& call) {
    const Range tasks = list.band_tasks.Of(band, levels);
    sweeps.Launch(stream, kernel, {tasks.size()}, call, tasks.first);
  });
}

}  // namespace

void LaunchWriteKeys(Stream& stream, const PlanArrays& arrays, Order order, KeysAndValues out) {
  LaunchOver(stream, arrays.num_tasks, "WriteKeys", arrays, order, out.keys, out.values);
}

void LaunchWriteRecords(Stream& stream, const PlanArrays& arrays, Order order,
                        KeysAndValues sorted) {
  LaunchOver(stream, arrays.num_tasks, "WriteRecords", arrays, order, sorted.keys, sorted.values);
}

void LaunchFindVisits(Stream& stream, const PlanArrays& arrays, const uint32_t* place_keys,
                      KeysAndValues out) {
  const int writes = out.keys != nullptr ? 1 : 0;
  const auto or_any = [&](const void* array) { return writes != 0 ? array : place_keys; };
  LaunchOver(stream, arrays.num_tasks, "FindVisits", arrays, place_keys, writes, or_any(out.keys),
             or_any(out.values));
}

void LaunchFindStarts(Stream& stream, const uint32_t* sorted_keys, int num_keys, int shift,
                      int count, int32_t* starts) {
  LaunchOver(stream, count, "FindStarts", sorted_keys, num_keys, shift, count, starts);
}

void LaunchToPolynomials(Stream& stream, const Batch& batch, Part part) {
  ForEachCall(batch, [&](const ResidentList& list, const DeviceCall& call) {
    LaunchTransform(stream, "MakePolynomials", list, call, part);
  });
}

void LaunchCollocate(Stream& stream, const Batch& batch, Band band, Range levels) {
  ForEachCall(batch, [&](const ResidentList& list, const DeviceCall& call) {
    const Range visit_runs = list.band_visit_runs.Of(band, levels);
    sweeps.Launch(stream, band.spheres ? "CollocateSpheres" : "CollocateStencils",
                  {visit_runs.size()}, call, visit_runs.first,
                  list.max_degree[band.id()] + call.extra_degree);
  });
}

void LaunchAddCopies(Stream& stream, const Batch& batch, Range levels) {
  ForEachCall(batch, [&](const ResidentList& list, const DeviceCall& call) {
    const Range tiles = list.Tiles(levels);
    sweeps.Launch(stream, "AddCopies", {tiles.size() * kTileChunks}, call, tiles.first);
  });
}

// Nothing to do: in OpenCL both integrate sweeps read the grids directly.
void LaunchLayBricks(Stream& /*stream*/, const Batch& /*batch*/, Range /*levels*/) {}

void LaunchIntegrateStencils(Stream& stream, const Batch& batch, Band band, Range levels) {
  LaunchIntegrate(stream, "IntegrateStencils", batch, band, levels);
}

void LaunchIntegrateSpheres(Stream& stream, const Batch& batch, Band band, Range levels) {
  LaunchIntegrate(stream, "IntegrateSpheres", batch, band, levels);
}

void LaunchFromMoments(Stream& stream, const Batch& batch, Part part) {
  ForEachCall(batch, [&](const ResidentList& list, const DeviceCall& call) {
    LaunchTransform(stream, call.quantity.gradient_degree > 0 ? "MakeGradients" : "MakeIntegrals",
                    list, call, part);
    const Range pieces = list.part_pieces[part];
    sweeps.Launch(stream, "SumBlocks", {pieces.size()}, call, pieces.first, IntegrateLayout(list));
  });
}

void LaunchSumGradients(Stream& stream, const Batch& batch) {
  ForEachCall(batch, [&](const ResidentList& list, const DeviceCall& call) {
    const auto launch = [&](const char* kernel, int blocks) {
      sweeps.Launch(stream, kernel, {blocks}, call, list.num_atoms, IntegrateLayout(list));
    };
    if (call.quantity.gradient_degree > 0)
      launch("SumAtoms", DivideRoundingUp(12 * list.num_atoms, kSumThreads));
    if (call.quantity.gradient_degree > 1) launch("SumVirial", 1);
  });
}

}  // namespace rankmux::grid::gpu
