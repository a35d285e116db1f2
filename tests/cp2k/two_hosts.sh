#!/usr/bin/env bash
# Usage: two_hosts.sh MPIRUN COMMAND...
#
# Runs a command under Open MPI on two ranks of each of two hosts, "first" and "second". They are
# network namespaces that reach only each other, by TCP. The status is 77 if they cannot be made.
set -euo pipefail

# mpirun calls this in place of ssh, with a host and a command.
if [ -n "${SECOND_HOST:-}" ]; then exec nsenter --target "$SECOND_HOST" --net --uts sh -c "${*:2}"; fi

if [ -z "${IN_FIRST_HOST:-}" ]; then
  PATH=$PATH:/usr/sbin:/sbin
  unshare -rn ip link add one type veth peer name two || exit 77
  IN_FIRST_HOST=1 exec unshare -r --net --uts "$0" "$@"
fi

unshare --net --uts sleep infinity &
second=$!
trap 'kill "$second"' EXIT
while [ "$(readlink "/proc/$second/ns/uts")" = "$(readlink /proc/self/ns/uts)" ]; do sleep 0.01; done
ip link add wire type veth peer name wire netns "$second"

# Usage: connect NAME NUMBER
connect() { echo "hostname $1 && ip link set lo up && ip address add 10.0.0.$2/24 dev wire && ip link set wire up"; }
sh -c "$(connect first 1)"
nsenter --target "$second" --net --uts sh -c "$(connect second 2)"

SECOND_HOST=$second OMPI_MCA_plm=rsh OMPI_MCA_btl=self,tcp OMPI_MCA_oob_tcp_if_include=wire \
  "$1" --prefix "${1%/bin/*}" --mca plm_rsh_agent "$(realpath "$0")" --bind-to none --mca mpi_yield_when_idle 1 \
  --host 10.0.0.1:2,10.0.0.2:2 -n 4 "${@:2}"
