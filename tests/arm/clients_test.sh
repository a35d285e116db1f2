#!/usr/bin/env bash
# Usage: clients_test.sh RANKMUX QEMU
# The client library and the shim, built for Arm, with the daemon of this machine's own RANKMUX.
set -euo pipefail

rankmux=$1 qemu=$2
export TMPDIR=$TEST_TMPDIR

# Usage: expect TEXT FLAGS PROGRAM
expect() {
  local output flags
  read -ra flags <<<"$2"
  # shellcheck disable=SC2016 # The launcher would preload its own shim.
  output=$("$rankmux" run --backend cpu "${flags[@]}" -- sh -c 'LD_PRELOAD= exec "$@"' - \
    "$qemu" -E "LD_PRELOAD=$PWD/client/cp2k/librankmux_cp2k.so" "tests/mocks/$3" 2>&1) || true
  [[ $output == *"$1"* ]] || { echo "$3 has not said \"$1\", but: $output" && exit 1; }
  echo "PASSED $3 $2"
}

expect 'served 3 calls' '' c_rank
for program in mock_cp2k mock_cp2k_archive_last; do
  expect $'15.7496\n15.7496\nrankmux: served 6 calls' '--cp2k --strict' $program
done
expect $'-1.0000\n-1.0000\n' '--cp2k --offload none' mock_cp2k # All 28 arguments go through.
expect "took 100% of DBM's" '--cp2k --strict --dbm all' mock_dbm
