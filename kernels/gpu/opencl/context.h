// The state of the opened device, shared by all files of the OpenCL runtime.

#ifndef RANKMUX_KERNELS_GPU_OPENCL_CONTEXT_H_
#define RANKMUX_KERNELS_GPU_OPENCL_CONTEXT_H_

#include <CL/cl.h>

#include <set>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

struct Context {
  static Context& Get() {
    static Context& context = *new Context;
    return context;
  }

  cl_device_id device = nullptr;
  cl_context context = nullptr;

  // A kernel must be told of all memory that pointers in its records may lead to. So a launch
  // holds the mutex as a reader, and whoever changes the slabs or the queues as the writer.
  SharedMutex mutex;
  std::vector<void*> slabs ABSL_GUARDED_BY(mutex);
  std::set<cl_command_queue> queues ABSL_GUARDED_BY(mutex);
};

template <class T>
T InfoOf(cl_device_id device, cl_device_info name) {
  T value = {};
  clGetDeviceInfo(device, name, sizeof value, &value, nullptr);
  return value;
}

// Returns the string that query(size, text, size needed) gives. The first call asks for its size.
template <class Query>
std::string QueryText(Query query) {
  size_t size = 0;
  query(0, nullptr, &size);
  std::vector<char> text(size + 1);
  query(size, text.data(), nullptr);
  return text.data();
}

inline std::string TextOf(cl_device_id device, cl_device_info name) {
  return QueryText([&](size_t size, char* text, size_t* needed) {
    clGetDeviceInfo(device, name, size, text, needed);
  });
}

// Fails `stream` unless `error` is success.
void Check(Stream& stream, cl_int error, const char* what);

inline cl_command_queue Native(const Stream& stream) {
  return static_cast<cl_command_queue>(stream.native());
}

}  // namespace rankmux::gpu

#endif  // RANKMUX_KERNELS_GPU_OPENCL_CONTEXT_H_
