# Everything that ./dev needs. Editing this file makes ./dev create a new prefix.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build. Bazel links gRPC itself, which fixes the three RPC versions below.
  - bazel=7.7.1
  - gxx_linux-64=14.4.0
  - sysroot_linux-64=2.28
  - lld=19.1.7
  - pkg-config=0.29.2
  - patchelf=0.19.2
  # RPC
  - libgrpc=1.78.1
  - libprotobuf=6.33.5
  - libprotobuf-static=6.33.5
  - libabseil=20260107.1
  - zlib=1.3.2
  # Libraries
  - armadillo=15.6.0  # Only its headers, for the FFT.
  - cli11=2.7.2
  - gmock=1.17.0
  - gtest=1.17.0
  - libhwy=1.4.0
  - liblzma-devel=5.8.3
  - nlohmann_json=3.12.0
  - openblas=0.3.34=pthreads*
  - spdlog=1.17.0
  - xxhash=0.8.3
  - yaml-cpp=0.8.0
  # CUDA
  - cuda-cccl=12.9.27
  - cuda-cudart-static=12.9.79
  - cuda-nvcc-impl=12.9.86
  # OpenCL. PoCL is the device of the tests.
  - ocl-icd=2.3.4
  - opencl-headers=2025.06.13
  - pocl-cpu=7.1
  # Packaging
  - hatchling=1.32.4
  - xz=5.8.3
  # Lint and fuzzing
  - buildifier=8.5.1
  - clang-22=22.1.0
  - clang-tools=22.1.0
  - compiler-rt22=22.1.0
  - mypy=2.3.0
  - python=3.11
  - ruff=0.16.9
  - shellcheck=0.11.0
