#!/bin/bash
# Usage: qsub many-steps.sh, in a folder of inputs
# One daemon serves all steps, since the launcher wraps the whole loop. Not run under PBS.
#PBS -l select=1:ncpus=16:mpiprocs=16:ngpus=1
set -eu

cd "$PBS_O_WORKDIR"
export OMP_NUM_THREADS=1

rankmux run --cp2k -- bash -es <<'STEPS'
for input in *.inp; do
  mpirun -n "$(wc -l <"$PBS_NODEFILE")" cp2k.psmp -i "$input" </dev/null
done
STEPS
