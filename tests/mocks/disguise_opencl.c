/* Preloaded, it lets PoCL's processor pass for another device. OCL_DISGUISE lists what changes:
   "gpu", "nvidia", "amd", "no_fp64" or "no_compiler". With OCL_BUS it has that bus, and no UUID. */

#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#define CL_TARGET_OPENCL_VERSION 300

#include <CL/cl.h>
#include <CL/cl_ext.h>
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
  if (name == CL_DEVICE_VENDOR_ID && Has("nvidia")) *(cl_uint*)value = 0x10de;
  if (name == CL_DEVICE_VENDOR_ID && Has("amd")) *(cl_uint*)value = 0x1002;

  const char* bus = getenv("OCL_BUS");
  if (bus == NULL) return error;
  if (name == CL_DEVICE_EXTENSIONS && value != NULL) strncpy(value, "cl_khr_pci_bus_info", size);
  if (name != CL_DEVICE_PCI_BUS_INFO_KHR) return error;
  *(cl_device_pci_bus_info_khr*)value = (cl_device_pci_bus_info_khr){0, strtol(bus, NULL, 16)};
  return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const size_t* lengths, cl_int* error) {
  const char* nonsense = "#error this device has no compiler";
  return REAL(clCreateProgramWithSource)(context, count, Has("no_compiler") ? &nonsense : texts,
                                         lengths, error);
}
