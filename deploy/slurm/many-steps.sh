#!/bin/bash
# Usage: sbatch many-steps.sh INPUT...
# One daemon serves all steps, so short runs do not each pay for opening the GPU.
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=16
#SBATCH --gpus-per-node=1
set -eu

export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}

rankmuxd &
daemon=$!
trap 'kill "$daemon" && wait "$daemon"' EXIT
until rankmux status >/dev/null 2>&1; do
  kill -0 "$daemon"
  sleep 0.1
done

for input in "$@"; do
  srun --cpus-per-task="$OMP_NUM_THREADS" rankmux run --cp2k -- cp2k.psmp -i "$input"
done
