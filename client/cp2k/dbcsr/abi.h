// What the shim knows of DBCSR 2.6 to 2.10: the routines of its module dbcsr_api. gfortran.h has
// their conventions. Indices count from one.

#ifndef RANKMUX_CLIENT_CP2K_DBCSR_ABI_H_
#define RANKMUX_CLIENT_CP2K_DBCSR_ABI_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "client/cp2k/gfortran.h"

namespace rankmux::cp2k::dbcsr {

using Integers = Descriptor<const int32_t, 1>;

// Room for an object of DBCSR's. A matrix of zeros is one that has not been created yet.
struct alignas(16) Opaque {
  std::array<std::byte, 8192> bytes;
};

inline constexpr int kRealDouble = 3;  // A data type.

using Multiply = void(const char* transa, const char* transb, const double* alpha, const void* a,
                      const void* b, const double* beta, void* c, const int* first_row,
                      const int* last_row, const int* first_column, const int* last_column,
                      const int* first_k, const int* last_k, const Logical* retain_sparsity,
                      const double* filter_eps, int64_t* flop, size_t transa_length,
                      size_t transb_length);
using GetInfo = void(const void* matrix, Absent, Absent, Absent, Absent, Absent, Absent, Absent,
                     Absent, int* own_row, int* own_column, Absent, Absent, Integers* row_owners,
                     Integers* column_owners, Integers* row_sizes, Integers* column_sizes, Absent,
                     Absent, Absent, Absent, char* type, int* data_type, int* communicator,
                     size_t name_length, size_t type_length);
using IsValid = Logical(const void* matrix);
using IteratorStart = void(Opaque* iterator, const void* matrix, const Logical* shared, Absent,
                           Absent, Absent, Absent);
using BlocksLeft = Logical(const Opaque* iterator);
using NextBlock = void(Opaque* iterator, int* row, int* column, Descriptor<double, 2>* block,
                       Logical* transposed, Absent, Absent, Absent, Absent, Absent);
using IteratorStop = void(Opaque* iterator);
using Clear = void(void* matrix);
using ReserveBlocks = void(void* matrix, const Integers* rows, const Integers* columns, Absent);
using Copy = void(void* to, const void* from, Absent name, Absent, const Logical* shallow, Absent,
                  Absent type, size_t name_length, size_t type_length);
using Release = void(void* matrix);

}  // namespace rankmux::cp2k::dbcsr

#endif  // RANKMUX_CLIENT_CP2K_DBCSR_ABI_H_
