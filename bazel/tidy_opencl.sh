#!/usr/bin/env bash
# Usage: tidy_opencl.sh BAZEL_BIN
# Runs clang-tidy on each OpenCL program. The constants that its host defines get made-up values.
set -euo pipefail

program=$(mktemp --suffix=.cl)
trap 'rm -f "$program"' EXIT

for header in "$1"/kernels/{backend/*,*/opencl}/*_source.h; do
  folder=$(dirname "${header#"$1"/}")
  {
    grep -ohE 'RANKMUX_CONSTANT\(\w+|\{"k\w+' "$folder"/*.cc |
      awk -F '[("]' '{ print "#define", $2, 8 * NR }'
    sed '1d;$d' "$header"
  } >"$program"
  clang-tidy --quiet --config-file=.clang-tidy "$program" -- -cl-std=CL1.2
done
