// How gfortran 8 and later call a routine of a module. Every argument is a pointer, which is null
// if it is absent, and the lengths of strings come last.

#ifndef RANKMUX_CLIENT_CP2K_GFORTRAN_H_
#define RANKMUX_CLIENT_CP2K_GFORTRAN_H_

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

namespace rankmux::cp2k {

// The descriptor that stands for an array of assumed shape, or for a pointer to one.
template <class T, int kRank>
struct Descriptor {
  struct Dimension {
    ptrdiff_t extent() const { return upper >= lower ? upper - lower + 1 : 0; }

    ptrdiff_t stride, lower, upper;
  };

  // Of integers, of complex numbers, or of a derived type.
  static Descriptor Of(std::span<T> list) {
    static_assert(kRank == 1);
    constexpr int8_t kType = std::is_integral_v<T>                     ? 1
                             : std::is_same_v<T, std::complex<double>> ? 4
                                                                       : 5;
    return {list.data(), -1, sizeof(T), 0, 1, kType, 0, sizeof(T), {{{1, 1, std::ssize(list)}}}};
  }

  // Whether it is associated, and its elements are T's that lie end to end.
  bool IsContiguous() const {
    if (data == nullptr || element_bytes != sizeof(T) || rank != kRank) return false;
    ptrdiff_t stride = 1;
    for (const Dimension& dimension : dimensions) {
      if (size() > 0 && dimension.extent() > 1 && dimension.stride != stride) return false;
      stride *= dimension.extent();
    }
    return true;
  }

  size_t size() const {
    size_t count = data != nullptr ? 1 : 0;
    for (const Dimension& dimension : dimensions) count *= count > 0 ? dimension.extent() : 0;
    return count;
  }

  std::span<T> AsSpan() const { return {data, size()}; }

  T* data;  // Null for a pointer that is not associated.
  ptrdiff_t offset;
  size_t element_bytes;
  int32_t version;
  int8_t rank, type;
  int16_t attribute;
  ptrdiff_t span;
  std::array<Dimension, kRank> dimensions;
};

using Logical = int32_t;

// An optional argument that the shim always leaves out.
using Absent = const void*;

// What gfortran exports for each derived type.
struct TypeTable {
  int32_t hash;
  size_t bytes;
};

// An argument that is declared with `class`.
struct Polymorphic {
  const void* object;
  const TypeTable* type;
};

}  // namespace rankmux::cp2k

#endif  // RANKMUX_CLIENT_CP2K_GFORTRAN_H_
