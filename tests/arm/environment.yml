# The tools that `./dev test-arm` needs on an x86-64 machine.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-aarch64=14.3.0
  - qemu-execve-aarch64=10.2.2
  - sysroot_linux-aarch64=2.28
