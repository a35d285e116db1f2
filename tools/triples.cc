// The job runs as consecutive ranges of tuples, with a chance for a checkpoint after each.

#include <xxhash.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <memory>
#include <thread>
#include <vector>

#include "absl/strings/str_format.h"
#include "tools/bad_input.h"
#include "tools/output.h"
#include "tools/triples/checkpointer.h"
#include "tools/triples/progress.h"
#include "tools/triples/tensor_file.h"
#include "tools/verbs.h"

namespace rankmux::tools {
namespace {

TriplesJob JobOf(const TriplesOptions& options) {
  TriplesJob job = options.job;
  const bool hhhp = !options.files[RANKMUX_JHHHP].empty(),
             ppph = !options.files[RANKMUX_JPPPH].empty();
  job.with_ct = job.with_ct || hhhp || ppph;
  if (job.with_ct && !(hhhp && ppph)) {
    throw BadInput(absl::StrFormat("(cT) needs both J tensors, and %s missing",
                                   hhhp   ? "--Jppph is"
                                   : ppph ? "--Jhhhp is"
                                          : "--Jhhhp and --Jppph are"));
  }
  return job;
}

// Returns the hash of all that was written. Checkpoints hold it, so it must never change.
std::string WriteTensors(std::vector<TensorFile>& files, const TriplesJob& job,
                         const Client& client, const Tensors& tensors) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash(XXH3_createState(),
                                                                      XXH3_freeState);
  XXH3_128bits_reset(hash.get());
  const Buffer buffer = client.Allocate(
      std::min(job.DoublesOf(RANKMUX_VPPPH) + job.DoublesOf(RANKMUX_VHHHP), uint64_t{1} << 23));
  for (int tensor = 0; tensor < job.num_tensors(); ++tensor) {
    XXH3_128bits_update(hash.get(), files[tensor].row_major() ? "r" : "c", 1);
    const uint64_t doubles = job.DoublesOf(tensor);
    for (uint64_t offset = 0; offset < doubles; offset += buffer.size()) {
      const std::span piece(buffer.data(), std::min(buffer.size(), doubles - offset));
      files[tensor].Read(piece);
      XXH3_128bits_update(hash.get(), piece.data(), piece.size_bytes());
      tensors.Write(static_cast<rankmux_tensor>(tensor), piece, offset);
    }
  }
  const XXH128_hash_t digest = XXH3_128bits_digest(hash.get());
  return absl::StrFormat("%016x%016x", digest.high64, digest.low64);
}

rankmux_triples_result Compute(const Tensors& tensors, uint64_t first, uint64_t count,
                               ProgressReport& progress) {
  using namespace std::chrono_literals;
  rankmux_triples_result result = {};
  Request request = tensors.TriplesAsync({.first_tuple = first, .max_tuples = count}, result);
  for (auto pause = 50us; !request.Ready(); pause = std::min(pause * 5 / 4, 10'000us)) {
    progress.Update(first + static_cast<uint64_t>(request.Progress() * static_cast<double>(count)));
    std::this_thread::sleep_for(pause);
  }
  request.Wait();
  return result;
}

void PrintEnergies(const Checkpoint& sums) {
  const uint64_t total = sums.job.tuples();
  const std::string label =
      sums.tuples < total ? absl::StrFormat(" (partial, %d of %d tuples)", sums.tuples, total) : "";
  absl::PrintF("Energy: %#.15g%s\n", sums.energy, label);
  if (sums.job.with_ct) absl::PrintF("Energy (cT): %#.15g%s\n", sums.energy_ct, label);
}

}  // namespace

int Triples(const Options& options) {
  const TriplesJob job = JobOf(options.triples);
  std::vector<TensorFile> files;
  rankmux_tensors_desc desc = job.desc(options.device_memory);
  for (int tensor = 0; tensor < job.num_tensors(); ++tensor) {
    if (files.emplace_back(options.triples.files[tensor], job, tensor).row_major())
      desc.row_major |= 1U << tensor;
  }
  Checkpointer checkpointer(options.triples, job);

  const Daemon daemon(options.daemon);
  const Client client = daemon.Connect(options.transport);
  const Tensors tensors = client.CreateTensors(desc);
  Checkpoint sums = checkpointer.Resume(WriteTensors(files, job, client, tensors));
  tensors.Seal();

  const uint64_t resumed = sums.tuples, most = options.triples.max_iterations;
  const uint64_t end = most > 0 ? std::min(most, job.tuples()) : job.tuples();
  if (!options.json) {
    absl::PrintF("%d tuples, by the %s back end on %s\n", job.tuples(), daemon.backend(),
                 daemon.device());
    if (resumed > 0) absl::PrintF("Resuming after %d of them\n", resumed);
    std::fflush(stdout);
  }
  bool streamed = false;
  ProgressReport progress(options.triples, resumed, end);
  while (sums.tuples < end) {
    const uint64_t count = std::min(
        end - sums.tuples, checkpointer.interval() - sums.tuples % checkpointer.interval());
    const rankmux_triples_result result = Compute(tensors, sums.tuples, count, progress);
    sums.tuples += count;
    sums.energy += result.energy;
    sums.energy_ct += result.energy_ct;
    streamed = result.streamed != 0;
    checkpointer.Save(sums);
    progress.Update(sums.tuples);
  }

  if (!options.json) {
    PrintEnergies(sums);
    return 0;
  }
  Print(nlohmann::ordered_json{
      {"energy", sums.energy},
      {"energy_ct", job.with_ct ? nlohmann::json(sums.energy_ct) : nlohmann::json()},
      {"partial", sums.tuples < job.tuples()},
      {"tuples", sums.tuples},
      {"total_tuples", job.tuples()},
      {"resumed_tuples", resumed},
      {"seconds", progress.seconds()},
      {"tflops", progress.Teraflops(sums.tuples)},
      {"streamed", streamed},
      {"backend", daemon.backend()},
      {"device", daemon.device()}});
  return 0;
}

}  // namespace rankmux::tools
