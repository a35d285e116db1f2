# spack repo add deploy/spack
repo:
  namespace: rankmux
