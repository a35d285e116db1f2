#include "client/cp2k/dense/fingerprint.h"

#include <algorithm>

#define XXH_INLINE_ALL  // Ranks link no library.
#include "xxhash.h"

namespace rankmux::cp2k::dense {
namespace {

class Hash {
 public:
  Hash() { XXH3_128bits_reset(&state_); }

  template <class T>
  void Add(std::span<T> values) {
    XXH3_128bits_update(&state_, values.data(), values.size_bytes());
  }

  Fingerprint Finish() const {
    const XXH128_hash_t hash = XXH3_128bits_digest(&state_);
    return {hash.low64, hash.high64};
  }

 private:
  XXH3_state_t state_ = {};
};

// Whether `sample` is among the last 256 different ones. If not, it becomes one of them.
bool IsFamiliar(uint64_t sample) {
  static std::array<uint64_t, 256> seen;
  static size_t count = 0;
  if (std::ranges::count(seen, sample) > 0) return true;
  seen[count++ % seen.size()] = sample;
  return false;
}

}  // namespace

Fingerprint FingerprintIfFamiliar(const Matrix& matrix) {
  constexpr int32_t kSampledColumns = 8;
  const int32_t columns = matrix.local_columns();
  const auto hash_every = [&](int32_t step) {
    Hash hash;
    for (int32_t j = columns - 1; j >= 0; j -= step) hash.Add(matrix.StoredValues(j));
    return hash.Finish();
  };
  return IsFamiliar(hash_every(1 + columns / kSampledColumns)[0]) ? hash_every(1) : Fingerprint();
}

Fingerprint Combine(const Matrix& matrix, std::span<const Fingerprint> parts) {
  if (std::ranges::count(parts, Fingerprint()) > 0) return {};
  const std::array axes = {matrix.rows, matrix.columns};
  const std::array<int32_t, 3> options = {matrix.width, matrix.form, matrix.is_lower ? 1 : 0};
  Hash hash;
  hash.Add<const CyclicAxis>(axes);
  hash.Add<const int32_t>(options);
  hash.Add(parts);
  return hash.Finish();
}

}  // namespace rankmux::cp2k::dense
