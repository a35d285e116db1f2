#include "kernels/gpu/opencl/compiler.h"

#include <xxhash.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>

#include "absl/strings/str_format.h"
#include "base/cache_folder.h"
#include "kernels/gpu/opencl/context.h"

namespace rankmux::gpu {
namespace {

namespace fs = std::filesystem;

Context& opened = Context::Get();

std::string Digest(std::string_view bytes) {
  return absl::StrFormat("%016x", XXH3_64bits(bytes.data(), bytes.size()));
}

// Where the compiled `source` is cached. Empty if neither XDG_CACHE_HOME nor HOME is set.
fs::path CacheFile(const std::string& source) {
  const std::optional<std::string> folder = KernelCacheFolder();
  if (!folder) return {};
  std::string key = source;
  for (const cl_device_info name : {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION})
    key += TextOf(opened.device, name);
  return fs::path(*folder) / Digest(key);
}

cl_int Build(cl_program program) {
  return clBuildProgram(program, 1, &opened.device, "-w -cl-std=CL1.2", nullptr, nullptr);
}

// Returns the cached program, or null if it is missing or damaged. The file holds a line with the
// digest of the binary, then the binary. The digest is needed because drivers trust any binary.
cl_program Load(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string digest;
  std::getline(file, digest);
  const std::string binary(std::istreambuf_iterator<char>(file), {});
  if (digest != Digest(binary)) return nullptr;
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  cl_program program =
      clCreateProgramWithBinary(opened.context, 1, &opened.device, &size, &bytes, nullptr, nullptr);
  if (program == nullptr || Build(program) == CL_SUCCESS) return program;
  clReleaseProgram(program);
  return nullptr;
}

// Caches the program's binary. The file is renamed into place, since many nodes may do this at
// once.
void Store(cl_program program, const fs::path& path) {
  std::error_code failure;
  fs::create_directories(path.parent_path(), failure);
  if (failure) return;
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::string binary(size, '\0');
  char* bytes = binary.data();
  clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, static_cast<void*>(&bytes), nullptr);

  const fs::path temporary = absl::StrFormat("%s.%08x", path.string(), std::random_device()());
  std::ofstream(temporary, std::ios::binary) << Digest(binary) << '\n' << binary;
  fs::rename(temporary, path, failure);
  if (failure) fs::remove(temporary, failure);
}

}  // namespace

absl::StatusOr<cl_program> Compile(const std::string& source) {
  const fs::path path = CacheFile(source);
  if (cl_program cached = Load(path)) return cached;

  const char* text = source.c_str();
  cl_program program = clCreateProgramWithSource(opened.context, 1, &text, nullptr, nullptr);
  if (const cl_int error = Build(program); error != CL_SUCCESS) {
    const std::string log = QueryText([&](size_t size, char* to, size_t* needed) {
      clGetProgramBuildInfo(program, opened.device, CL_PROGRAM_BUILD_LOG, size, to, needed);
    });
    clReleaseProgram(program);
    return absl::InternalError(
        absl::StrFormat("the OpenCL driver cannot compile the kernels (error %d): %s", error, log));
  }
  Store(program, path);
  return program;
}

}  // namespace rankmux::gpu
