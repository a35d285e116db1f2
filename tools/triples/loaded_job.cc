#include "tools/triples/loaded_job.h"

#include <xxhash.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <stdexcept>
#include <thread>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/system_limits.h"
#include "proto/wire.h"
#include "tools/common/output.h"
#include "tools/triples/inspection.h"

namespace rankmux::tools {
namespace {

// Returns the hash of all that was written. Checkpoints hold it, so it must never change.
std::string WriteTensors(std::vector<TensorFile>& files, const TriplesSize& job,
                         const Client& client, const Tensors& tensors) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> hash(XXH3_createState(),
                                                                      XXH3_freeState);
  XXH3_128bits_reset(hash.get());
  // `ulimit -f` applies to shared memory too. The length is even, so that no complex number is cut.
  const uint64_t most = std::clamp<uint64_t>(LimitOf(RLIMIT_FSIZE) / 64 * 8, 8, 1 << 23);
  const Buffer buffer =
      client.Allocate(std::min(job.DoublesOf(RANKMUX_VPPPH) + job.DoublesOf(RANKMUX_VHHHP), most));
  Inspection inspection(job);
  for (TensorFile& file : files) {
    XXH3_128bits_update(hash.get(), file.row_major() ? "r" : "c", 1);
    const uint64_t doubles = job.DoublesOf(file.tensor());
    for (uint64_t offset = 0; offset < doubles; offset += buffer.size()) {
      const std::span piece(buffer.data(), std::min(buffer.size(), doubles - offset));
      file.Read(piece);
      XXH3_128bits_update(hash.get(), piece.data(), piece.size_bytes());
      inspection.Look(file, offset, piece);
      tensors.Write(file.tensor(), piece, offset);
    }
  }
  inspection.WarnOfSwappedFiles();
  const XXH128_hash_t digest = XXH3_128bits_digest(hash.get());
  return absl::StrFormat("%016x%016x", digest.high64, digest.low64);
}

}  // namespace

std::vector<TensorFile> OpenFiles(const TriplesOptions& options) {
  std::vector<TensorFile> files;
  for (int tensor = 0; tensor < std::ssize(options.files); ++tensor) {
    if (tensor < RANKMUX_JHHHP || !options.files[tensor].empty())
      files.emplace_back(options.files[tensor], options.job, tensor);
  }
  return files;
}

template <class Work>
auto LoadedJob::WithTensors(Work work) {
  for (int losses = 0;; ++losses) {
    try {
      if (!tensors_) tensors_ = Load();
      return work(*tensors_);
    } catch (const Error& error) {
      if (error.status() != RANKMUX_DATA_LOST || losses == wire::kRestarts) throw;
      PrintError("the daemon was restarted, so the tensors are read again");
      tensors_.reset();
    }
  }
}

LoadedJob::LoadedJob(std::vector<TensorFile> files, const TriplesOptions& options,
                     const Client& client)
    : files_(std::move(files)), options_(options), client_(client) {
  WithTensors([](const Tensors&) {});
}

Tensors LoadedJob::Load() {
  std::vector<TensorFile> files = files_.empty() ? OpenFiles(options_) : std::exchange(files_, {});
  rankmux_tensors_desc desc = options_.job.desc(options_.device_memory);
  for (const TensorFile& file : files) {
    if (file.row_major()) desc.row_major |= 1U << file.tensor();
  }
  Tensors tensors = client_.CreateTensors(desc);
  const std::string hash = WriteTensors(files, options_.job, client_, tensors);
  if (inputs_.empty()) inputs_ = hash;
  if (inputs_ != hash) throw std::runtime_error("the tensors' files have changed during the job");
  tensors.Seal();
  return tensors;
}

rankmux_triples_result LoadedJob::Compute(uint64_t first, uint64_t count,
                                          const std::function<void(uint64_t)>& progress) {
  return WithTensors([&](const Tensors& tensors) {
    using namespace std::chrono_literals;
    rankmux_triples_result result = {};
    Request request = tensors.TriplesAsync({.first_tuple = first, .max_tuples = count}, result);
    for (auto pause = 50us; !request.Ready(); pause = std::min(pause * 5 / 4, 10'000us)) {
      progress(static_cast<uint64_t>(request.Progress() * static_cast<double>(count)));
      std::this_thread::sleep_for(pause);
    }
    request.Wait();
    return result;
  });
}

}  // namespace rankmux::tools
