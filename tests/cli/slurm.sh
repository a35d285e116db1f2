#!/usr/bin/env bash
# Usage: slurm.sh CP2K_PREFIX INPUT
#
# Runs the scripts of deploy/slurm on a one-node Slurm of its own, which sees only a loopback
# interface. It needs root, dist/, and Debian's slurmctld, slurmd, slurm-client, libpmix-dev
# and iproute2.
set -euo pipefail

if [ -z "${RANKMUX_IN_NAMESPACE:-}" ]; then
  RANKMUX_IN_NAMESPACE=1 exec unshare --net --uts --pid --mount-proc --kill-child "$0" "$@"
fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo # Slurm resolves no name while 127.0.0.1 is the only address.
hostname localhost

root=$(realpath "$(dirname "$0")/../..")
cp2k=$(realpath "$1")
input=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir bin spool state tmp

cat >slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthType=auth/none
CredType=cred/none
MpiDefault=pmix
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES
CONF

# Without a GPU the scripts would leave CP2K alone.
cat >bin/rankmux <<SCRIPT
#!/bin/sh
[ "\$1" != run ] || { shift; set -- run --backend cpu --strict "\$@"; }
exec "$root/dist/bin/rankmux" "\$@"
SCRIPT
chmod +x bin/rankmux

export SLURM_CONF=$work/slurm.conf TMPDIR=$work/tmp CP2K_DATA_DIR=$cp2k/share/cp2k/data
export PATH=$work/bin:$root/dist/bin:$cp2k/bin:$PATH
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_oob_tcp_if_include=lo
slurmctld -D &>slurmctld.log &
slurmd -D &>slurmd.log &
timeout 60 sh -c 'until sinfo -h -o %t | grep -q idle; do sleep 1; done' || { cat ./*.log && exit 1; }

# Usage: check SCRIPT INPUT...   Each input must give one summary, and nothing may be left.
check() {
  grep -v gpus-per-node "$root/deploy/slurm/$1" >job.sh
  sbatch --quiet --wait --nodes=1 --ntasks-per-node=2 --output=job.out job.sh "${@:2}" ||
    { cat job.out && exit 1; }
  echo "$1:"
  grep -E 'rankmux|Total number of message passing|ENERGY\|' job.out
  [ "$(grep -c '^rankmux: served [1-9].*; 0 left' job.out)" -eq $(($# - 1)) ]
  [ -z "$(find tmp -name 'rankmux*')" ]
}

check one-node.sh "$input"
check many-nodes.sh "$input"
check many-steps.sh "$input" "$input"
[ "$(grep -c 'serving in' job.out)" -eq 1 ]

# The first of two steps starts the daemon, and must end while the second still needs that.
cat >overlap.sh <<'JOB'
#!/bin/sh
step="srun --overlap rankmux run --cp2k -- sh -c"
$step 'touch first; until [ -e second ]; do sleep 0.1; done; exec cp2k.psmp -i "$0"' "$1" &
until [ -e first ]; do sleep 0.1; done
first=$!
$step 'touch second; until [ -e ended ]; do sleep 0.1; done; exec cp2k.psmp -i "$0"' "$2" &
wait "$first" && touch ended && wait $!
JOB
sbatch --quiet --wait --nodes=1 --ntasks-per-node=2 --time=2 --output=job.out overlap.sh "$input" "$input"
grep rankmux job.out
[ "$(grep -c '^rankmux: served [1-9].*; 0 left' job.out)" -eq 2 ]
echo passed
