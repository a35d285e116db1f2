# What users have beside rankmux, for the tests to meet it with. `./dev setup` installs it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bubblewrap=0.11.1
  - cp2k=2024.2=openblas_openmpi*  # This release runs on any x86-64 processor and glibc.
  - grpcurl=1.9.3
  - libint=2.9  # That CP2K allows later ones, and cannot load them.
  - python=3.11
  - pip
  - pip:
      - fortitude-lint==0.10.0
      - grpcio-tools==1.78.0
      - hatchling==1.32.4
      - mpi4py==4.1.1
      - numpy==2.3.5
      - pyscf==2.14.0
      - pytest==9.0.2
      - safetensors==0.7.0
