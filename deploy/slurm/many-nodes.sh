#!/bin/bash
# Usage: sbatch many-nodes.sh INPUT
# The launchers on each node start one daemon for each GPU, however srun binds GPUs to tasks.
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=32
#SBATCH --gpus-per-node=4
set -eu

export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}

srun --cpus-per-task="$OMP_NUM_THREADS" rankmux run --cp2k --all-ranks -- cp2k.psmp -i "$1"
