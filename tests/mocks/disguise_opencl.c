/* Preloaded, it lets PoCL's processor pass for another device. OCL_DISGUISE lists what changes:
   "gpu", "no_fp64", or "no_compiler". */

#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#define CL_TARGET_OPENCL_VERSION 300

#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

static int Has(const char* word) {
  const char* words = getenv("OCL_DISGUISE");
  return words != NULL && strstr(words, word) != NULL;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* needed) {
  const cl_int error = REAL(clGetDeviceInfo)(device, name, size, value, needed);
  if (name == CL_DEVICE_TYPE && Has("gpu")) *(cl_device_type*)value = CL_DEVICE_TYPE_GPU;
  if (name == CL_DEVICE_DOUBLE_FP_CONFIG && Has("no_fp64")) *(cl_device_fp_config*)value = 0;
  return error;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* lengths, cl_int* error) {
  const char* nonsense = "#error this device has no compiler";
  return REAL(clCreateProgramWithSource)(context, count, Has("no_compiler") ? &nonsense : texts,
                                         lengths, error);
}
