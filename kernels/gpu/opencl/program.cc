#include "kernels/gpu/opencl/program.h"

#include <array>

#include "absl/strings/str_format.h"
#include "base/status.h"
#include "kernels/gpu/opencl/compiler.h"
#include "kernels/gpu/opencl/context.h"

namespace rankmux::gpu {

void Program::Enqueue(Stream& stream, const char* name, Blocks blocks,
                      std::initializer_list<Argument> arguments) {
  const MutexLock lock(mutex_);
  const absl::StatusOr<Kernel> kernel = Find(name);
  if (!kernel.ok()) return stream.Fail(kernel.status());
  for (cl_uint i = 0; const auto& [value, bytes, is_pointer] : arguments) {
    Check(stream,
          is_pointer
              ? clSetKernelArgSVMPointer(kernel->handle, i++, *static_cast<void* const*>(value))
              : clSetKernelArg(kernel->handle, i++, bytes, value),
          name);
  }

  Context& opened = Context::Get();
  const ReaderLock slabs(opened.mutex);
  if (!opened.slabs.empty()) {  // NVIDIA's driver refuses an empty list.
    Check(stream,
          clSetKernelExecInfo(kernel->handle, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                              opened.slabs.size() * sizeof(void*),
                              static_cast<const void*>(std::as_const(opened.slabs).data())),
          name);
  }
  if (!stream.ok()) return;
  const std::array<size_t, 2> block = {kernel->threads, 1};
  const std::array<size_t, 2> all = {blocks.x * kernel->threads, static_cast<size_t>(blocks.y)};
  Check(stream,
        clEnqueueNDRangeKernel(Native(stream), kernel->handle, 2, nullptr, all.data(), block.data(),
                               0, nullptr, nullptr),
        name);
}

std::string Program::WholeSource() const {
  std::string text;
  for (const auto& [constant, value] : constants_)
    absl::StrAppendFormat(&text, "#define %s %d\n", constant, value);
  text += source_;
  for (const auto& [record, name, record_bytes, offset, bytes] : fields_) {
    absl::StrAppendFormat(&text, "CHECK_FIELD(%s, %s, %d, %d, %d);\n", record, name, record_bytes,
                          offset, bytes);
  }
  return text;
}

absl::StatusOr<Program::Kernel> Program::Find(const char* name) {
  if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second;
  if (program_ == nullptr) {
    ASSIGN_OR_RETURN(program_, Compile(WholeSource()));
  }
  cl_int error = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(program_, name, &error);
  if (error != CL_SUCCESS)
    return absl::InternalError(absl::StrFormat("the OpenCL kernel %s gave error %d", name, error));
  std::array<size_t, 3> threads = {};
  clGetKernelWorkGroupInfo(kernel, Context::Get().device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                           sizeof threads, threads.data(), nullptr);
  return kernels_[name] = {kernel, threads[0]};
}

}  // namespace rankmux::gpu
