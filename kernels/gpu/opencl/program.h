#ifndef RANKMUX_KERNELS_GPU_OPENCL_PROGRAM_H_
#define RANKMUX_KERNELS_GPU_OPENCL_PROGRAM_H_

#include <CL/cl.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "kernels/gpu/runtime.h"

// An entry of Program::Constants.
#define RANKMUX_CONSTANT(name) {#name, static_cast<int64_t>(name)}

// An entry of Program::Fields. The build lists one for each field in a records.cl.
#define RANKMUX_FIELD(type, field) \
  {#type, #field, sizeof(type), offsetof(type, field), sizeof(type::field)}

namespace rankmux::gpu {

// OpenCL kernels, which are built when the first is launched. Thread-safe.
class Program {
 public:
  using Constants = std::vector<std::pair<std::string_view, int64_t>>;

  // Where the host has a field of a record that the source defines a second time.
  struct Field {
    std::string_view record, name;
    size_t record_bytes, offset, bytes;
  };
  using Fields = std::vector<Field>;

  // The source sees `constants` as macros. It fails to build if the device's compiler gives any of
  // `fields` another offset or size than the host's did, and the message names that field.
  Program(std::string_view source, Constants constants, Fields fields = {})
      : source_(source), constants_(std::move(constants)), fields_(std::move(fields)) {}

  // Queues `kernel`, with the number of threads per block that its source declares. Pointer
  // arguments must point to device memory and not be null, which NVIDIA's driver rejects.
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
  absl::StatusOr<Kernel> Find(const char* name) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::string WholeSource() const;

  const std::string_view source_;
  const Constants constants_;
  const Fields fields_;
  Mutex mutex_;  // Held for a whole launch, since OpenCL stores the arguments in the kernel.
  cl_program program_ ABSL_GUARDED_BY(mutex_) = nullptr;
  std::map<std::string, Kernel, std::less<>> kernels_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_OPENCL_PROGRAM_H_
