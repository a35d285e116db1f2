// Tells the daemon's cache which matrix is which. A rank cannot know when CP2K changes an array, so
// it goes by the contents.

#ifndef RANKMUX_CLIENT_CP2K_DENSE_FINGERPRINT_H_
#define RANKMUX_CLIENT_CP2K_DENSE_FINGERPRINT_H_

#include <array>
#include <cstdint>
#include <span>

#include "client/cp2k/dense/matrix.h"

namespace rankmux::cp2k::dense {

// A hash of 128 bits, or zeros for none.
using Fingerprint = std::array<uint64_t, 2>;

// Of this rank's stored elements. Most operands never come again, and hashing takes half as long as
// copying. So there is none unless a few samples show that the rank may have seen them before.
Fingerprint FingerprintIfFamiliar(const Matrix& matrix);

// Of the whole matrix, from those of its parts. There is none unless every part has one.
Fingerprint Combine(const Matrix& matrix, std::span<const Fingerprint> parts);

}  // namespace rankmux::cp2k::dense

#endif  // RANKMUX_CLIENT_CP2K_DENSE_FINGERPRINT_H_
