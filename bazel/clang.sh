#!/bin/sh
# Clang with the prefix's C and C++ libraries, for libFuzzer. Bazel passes a compiler no variables, so
# ./dev links to this file from the prefix.
prefix=${0%/bin/*}
exec "$prefix/bin/clang-22" --target=x86_64-conda-linux-gnu --gcc-toolchain="$prefix" \
  --sysroot="$prefix/x86_64-conda-linux-gnu/sysroot" -B"$prefix/bin" -fsanitize-link-c++-runtime \
  -Wno-unused-command-line-argument "$@"
