// The launches of ../gpu/drafting.h and ../gpu/batch.h. OpenCL promises only 1 KB of arguments, so
// each call of a batch has launches of its own.

#include "base/rounding.h"
#include "kernels/gpu/opencl/program.h"
#include "kernels/grid/gpu/batch.h"
#include "kernels/grid/gpu/drafting.h"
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
          RANKMUX_CONSTANT(kDraftThreads),
          RANKMUX_CONSTANT(kSumThreads),
          RANKMUX_CONSTANT(kTransformThreads),
          RANKMUX_CONSTANT(kScratchSize),
          RANKMUX_CONSTANT(kGradientElements),
          RANKMUX_CONSTANT(kByGroup),
          RANKMUX_CONSTANT(kByBlock),
          {"kStencilsPerLevel", Tables::kStencilsPerLevel},
          {"kNumBands", Band::kNumIds},
          {"kSpills", spills ? 1 : 0},
          RANKMUX_SIZE(Task),
          RANKMUX_SIZE(Lattice),
          RANKMUX_SIZE(Weight),
          RANKMUX_SIZE(Primitive),
          RANKMUX_SIZE(Block),
          RANKMUX_SIZE(Tables),
          RANKMUX_SIZE(Pair),
          RANKMUX_SIZE(Group),
          RANKMUX_SIZE(TaskRun),
          RANKMUX_SIZE(Summand),
          RANKMUX_SIZE(PlacedTask),
          RANKMUX_SIZE(Tile),
          RANKMUX_SIZE(Share),
          RANKMUX_SIZE(Piece),
          RANKMUX_SIZE(ListArrays),
          RANKMUX_SIZE(Job),
          RANKMUX_SIZE(IntegrateLayout),
          RANKMUX_SIZE(Gradient),
          RANKMUX_SIZE(Draft)};
}

Program sweeps(kSweepsSource, Constants());
Program transforms(kTransformsSource, Constants());
Program spilling_transforms(kTransformsSource, Constants(/*spills=*/true));

template <class... Arguments>
void LaunchOver(Stream& stream, int threads, const char* kernel, const Arguments&... arguments) {
  sweeps.Launch(stream, kernel, {DivideRoundingUp(threads, kDraftThreads)}, arguments...);
}

// Calls f(the host's list, job).
template <class F>
void ForEachJob(const Batch& batch, F f) {
  for (size_t i = 0; i < batch.lists.size(); ++i) f(*batch.lists[i], batch.jobs[i]);
}

void LaunchTransform(Stream& stream, const char* kernel, const ResidentList& list, Job job,
                     Part part) {
  const bool spills = job.spill_size > 0;
  if (spills && part == kRest)
    job.spill += int64_t{job.spill_size} * TransformBlocks(list, job, kCore);
  (spills ? spilling_transforms : transforms)
      .Launch(stream, kernel, {TransformBlocks(list, job, part)}, job, list.part_runs[part],
              IntegrateLayout(list));
}

void LaunchIntegrate(Stream& stream, const char* kernel, const Batch& batch, Band band,
                     Range levels) {
  ForEachJob(batch, [&](const ResidentList& list, const Job& job) {
    const Range tasks = list.band_tasks.Of(band, levels);
    sweeps.Launch(stream, kernel, {tasks.size()}, job, tasks.first);
  });
}

}  // namespace

void LaunchWriteKeys(Stream& stream, const Draft& draft, Order order, KeysAndValues out) {
  LaunchOver(stream, draft.num_tasks, "WriteKeys", draft, order, out.keys, out.values);
}

void LaunchWriteRecords(Stream& stream, const Draft& draft, Order order, KeysAndValues sorted) {
  LaunchOver(stream, draft.num_tasks, "WriteRecords", draft, order, sorted.keys, sorted.values);
}

void LaunchFindVisits(Stream& stream, const Draft& draft, const uint32_t* place_keys,
                      KeysAndValues out) {
  const int writes = out.keys != nullptr ? 1 : 0;
  const auto or_any = [&](const void* array) { return writes != 0 ? array : place_keys; };
  LaunchOver(stream, draft.num_tasks, "FindVisits", draft, place_keys, writes, or_any(out.keys),
             or_any(out.values));
}

void LaunchFindStarts(Stream& stream, const uint32_t* sorted_keys, int num_keys, int shift,
                      int count, int32_t* starts) {
  LaunchOver(stream, count, "FindStarts", sorted_keys, num_keys, shift, count, starts);
}

void LaunchToPolynomials(Stream& stream, const Batch& batch, Part part) {
  ForEachJob(batch, [&](const ResidentList& list, const Job& job) {
    LaunchTransform(stream, "MakePolynomials", list, job, part);
  });
}

void LaunchCollocate(Stream& stream, const Batch& batch, Band band, Range levels) {
  ForEachJob(batch, [&](const ResidentList& list, const Job& job) {
    const Range shares = list.band_shares.Of(band, levels);
    sweeps.Launch(stream, band.spheres ? "CollocateSpheres" : "CollocateStencils", {shares.size()},
                  job, shares.first, list.max_degree[band.id()] + job.extra_degree);
  });
}

void LaunchAddCopies(Stream& stream, const Batch& batch, Range levels) {
  ForEachJob(batch, [&](const ResidentList& list, const Job& job) {
    const Range tiles = list.Tiles(levels);
    sweeps.Launch(stream, "AddCopies", {tiles.size() * kTileChunks}, job, tiles.first);
  });
}

// Both sweeps read the grids as they are.
void LaunchLayBricks(Stream& /*stream*/, const Batch& /*batch*/, Range /*levels*/) {}

void LaunchIntegrateStencils(Stream& stream, const Batch& batch, Band band, Range levels) {
  LaunchIntegrate(stream, "IntegrateStencils", batch, band, levels);
}

void LaunchIntegrateSpheres(Stream& stream, const Batch& batch, Band band, Range levels) {
  LaunchIntegrate(stream, "IntegrateSpheres", batch, band, levels);
}

void LaunchFromMoments(Stream& stream, const Batch& batch, Part part) {
  ForEachJob(batch, [&](const ResidentList& list, const Job& job) {
    LaunchTransform(stream, job.quantity.gradient_degree > 0 ? "MakeGradients" : "MakeIntegrals",
                    list, job, part);
    const Range pieces = list.part_pieces[part];
    sweeps.Launch(stream, "SumBlocks", {pieces.size()}, job, pieces.first, IntegrateLayout(list));
  });
}

void LaunchSumGradients(Stream& stream, const Batch& batch) {
  ForEachJob(batch, [&](const ResidentList& list, const Job& job) {
    const auto launch = [&](const char* kernel, int blocks) {
      sweeps.Launch(stream, kernel, {blocks}, job, list.num_atoms, IntegrateLayout(list));
    };
    if (job.quantity.gradient_degree > 0)
      launch("SumAtoms", DivideRoundingUp(12 * list.num_atoms, kSumThreads));
    if (job.quantity.gradient_degree > 1) launch("SumVirial", 1);
  });
}

}  // namespace rankmux::grid::gpu
