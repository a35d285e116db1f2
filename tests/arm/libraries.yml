# The libraries for Arm that `./dev test-arm` links. Those of headers alone come from the toolchain.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libabseil=20260107.1
  - libhwy=1.3.0
  - liblzma-devel=5.8.3
  - libprotobuf=6.33.5
  - openblas=0.3.30=pthreads*
  - spdlog=1.17.0
  - zlib=1.3.2
