#ifndef RANKMUX_BASE_BULK_VECTOR_H_
#define RANKMUX_BASE_BULK_VECTOR_H_

#include <memory>
#include <vector>

namespace rankmux {

template <class T>
struct LeaveUnset : std::allocator<T> {
  // NOLINTNEXTLINE(readability-identifier-naming): the standard's name.
  void construct(T* place) { ::new (place) T; }
};

// A vector that does not zero new elements, so that several threads can be the first to write them.
template <class T>
using BulkVector = std::vector<T, LeaveUnset<T>>;

}  // namespace rankmux

#endif  // RANKMUX_BASE_BULK_VECTOR_H_
