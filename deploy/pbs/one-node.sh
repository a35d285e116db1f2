#!/bin/bash
# Usage: qsub -v INPUT=water.inp one-node.sh
# Not run under PBS.
#PBS -l select=1:ncpus=16:mpiprocs=16:ngpus=1
set -eu

cd "$PBS_O_WORKDIR"
export OMP_NUM_THREADS=1

rankmux run --cp2k -- mpirun -n "$(wc -l <"$PBS_NODEFILE")" cp2k.psmp -i "$INPUT"
