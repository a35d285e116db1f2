#ifndef RANKMUX_KERNELS_GPU_OPENCL_PROGRAM_H_
#define RANKMUX_KERNELS_GPU_OPENCL_PROGRAM_H_

#include <CL/cl.h>

#include <cstdint>
#include <initializer_list>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/gpu/runtime.h"

// Entries of Program::Constants. The second serves MIRRORS_HOST of prelude.cl.
#define RANKMUX_CONSTANT(name) {#name, static_cast<int64_t>(name)}
#define RANKMUX_SIZE(type) {"sizeof_" #type, sizeof(type)}

namespace rankmux::gpu {

// OpenCL kernels, which are built when the first is launched. Thread-safe.
class Program {
 public:
  using Constants = std::vector<std::pair<std::string_view, int64_t>>;

  Program(std::string_view source, Constants constants)
      : source_(source), constants_(std::move(constants)) {}

  // A block has the threads that the kernel declares. Pointers lead to device memory: NVIDIA's
  // driver takes no null.
  template <class... Arguments>
  void Launch(Stream& stream, const char* kernel, Blocks blocks, const Arguments&... arguments) {
    if (!stream.ok() || blocks.x == 0) return;
    Enqueue(stream, kernel, blocks,
            {Argument{static_cast<const void*>(&arguments), sizeof(Arguments),
                      std::is_pointer_v<Arguments>}...});
  }

 private:
  struct Argument {
    const void* value;
    size_t bytes;
    bool is_pointer;
  };
  struct Kernel {
    cl_kernel handle;
    size_t threads;
  };

  void Enqueue(Stream& stream, const char* name, Blocks blocks,
               std::initializer_list<Argument> arguments);
  absl::StatusOr<Kernel> Find(const char* name);

  const std::string_view source_;
  const Constants constants_;
  std::mutex mutex_;  // The arguments are a kernel's state.
  cl_program program_ = nullptr;
  std::map<std::string, Kernel, std::less<>> kernels_;
};

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_OPENCL_PROGRAM_H_
