// Turns the CUDA plug-in into a test build whose faults are real. On a command of fault_file.h, a
// thread launches a kernel that writes to no memory, or one that fills the device and never ends.

#include <cuda_runtime_api.h>

#include <chrono>
#include <thread>

#include "tests/mocks/fault_file.h"

namespace rankmux {
namespace {

__global__ void Write(int* nowhere) { *nowhere = 1; }

__global__ void Spin() {
  while (clock64() >= 0) __nanosleep(1000);
}

void Obey() {
  Fault fault;
  while ((fault = Fault::Commanded()).name.empty())
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  if (fault.name == "fail") Write<<<1, 1, 0, cudaStreamPerThread>>>(nullptr);
  if (fault.name == "hang") Spin<<<1 << 16, 1024, 0, cudaStreamPerThread>>>();
  cudaStreamSynchronize(cudaStreamPerThread);
}

[[maybe_unused]] const bool started = (std::thread(Obey).detach(), true);

}  // namespace
}  // namespace rankmux
