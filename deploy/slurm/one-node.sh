#!/bin/bash
# Usage: sbatch one-node.sh INPUT
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=16
#SBATCH --gpus-per-node=1
set -eu

export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}

rankmux run --cp2k -- mpirun -n "$SLURM_NTASKS" cp2k.psmp -i "$1"
