// The opened device, for all of the OpenCL runtime.

#ifndef RANKMUX_KERNELS_GPU_OPENCL_CONTEXT_H_
#define RANKMUX_KERNELS_GPU_OPENCL_CONTEXT_H_

#include <CL/cl.h>

#include <set>
#include <shared_mutex>
#include <string>
#include <vector>

#include "kernels/gpu/runtime.h"

namespace rankmux::gpu {

struct Context {
  static Context& Get() {
    static Context& context = *new Context;
    return context;
  }

  cl_device_id device = nullptr;
  cl_context context = nullptr;

  // A kernel must be told of all memory that pointers in its records may lead to. A launch shares
  // the mutex, and whoever changes the slabs or the queues owns it.
  std::shared_mutex mutex;
  std::vector<void*> slabs;
  std::set<cl_command_queue> queues;
};

template <class T>
T InfoOf(cl_device_id device, cl_device_info name) {
  T value = {};
  clGetDeviceInfo(device, name, sizeof value, &value, nullptr);
  return value;
}

// Calls query(size, text, size needed) twice.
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
