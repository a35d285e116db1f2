# NVIDIA's libraries that an installation comes with, of the CUDA in environment.yml. The extra
# `cuda` of pyproject.toml names the same versions.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libcufft=11.4.1.4
