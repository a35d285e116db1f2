#!/bin/bash
# Usage: qsub -v INPUT=water.inp many-nodes.sh
# Not run under PBS.
#PBS -l select=4:ncpus=32:mpiprocs=32:ngpus=4
#PBS -l place=scatter
set -eu

cd "$PBS_O_WORKDIR"
export OMP_NUM_THREADS=1

# Each node needs its own daemons, so the launcher goes inside mpirun.
mpirun -n "$(wc -l <"$PBS_NODEFILE")" \
  "$(command -v rankmux)" run --cp2k --all-ranks -- "$(command -v cp2k.psmp)" -i "$INPUT"
