// The start of every OpenCL program. Constants shared with the host are macros that Program
// defines.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// See -ffp-contract in .bazelrc.
#pragma OPENCL FP_CONTRACT OFF

// Stops the build unless a field lies where the host has it; see Program::Field. OpenCL C 1.2 has
// no static assertion, but it refuses an array of negative size.
#define CHECK_FIELD(T, field, record_bytes, offset, bytes)                                  \
  typedef char                                                                              \
      T##_##field##_lies_as_on_the_host[sizeof(T) == (record_bytes) &&                      \
                                                __builtin_offsetof(T, field) == (offset) && \
                                                sizeof(((T*)0)->field) == (bytes)           \
                                            ? 1                                             \
                                            : -1]

// OpenCL forbids pointers inside a kernel's struct arguments. So a record T that has pointers is
// passed as a PackedT of plain words, and UnpackT turns that back into a T.
#define PASSED_PACKED(T)                    \
  typedef struct {                          \
    ulong words[sizeof(T) / sizeof(ulong)]; \
  } Packed##T;                              \
  INLINE T Unpack##T(Packed##T packed) {    \
    const union {                           \
      Packed##T packed;                     \
      T record;                             \
    } both = {packed};                      \
    return both.record;                     \
  }

// For functions with arguments that are constants, or arrays that must stay in registers.
#define INLINE static inline __attribute__((always_inline))

#define KERNEL(threads) kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void

// The vocabulary of the CUDA kernels: a work-item is a thread, and a work-group a block.
INLINE int Thread() { return get_local_id(0); }
INLINE int BlockX() { return get_group_id(0); }
INLINE int BlockY() { return get_group_id(1); }
INLINE int GlobalThread() { return get_global_id(0); }
INLINE void SyncThreads() { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

// Shows the host that the launch is advancing; see DeviceHeartbeat. One thread of the block counts.
INLINE void Beat(global uint* heartbeat) {
  if (Thread() == 0 && heartbeat != 0) atomic_inc(heartbeat);
}

INLINE int DivideRoundingUp(int n, int divisor) { return (n + divisor - 1) / divisor; }
