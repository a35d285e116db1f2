# NVIDIA's libraries that an installation comes with, of the CUDA in environment.yml. The extra
# `cuda` of pyproject.toml names the same versions.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libcublas=12.9.1.4
  - libcufft=11.4.1.4
  - libcusolver=11.7.5.82
  - libcusparse=12.5.10.65  # These two are for cuSOLVER.
  - libnvjitlink=12.9.86
