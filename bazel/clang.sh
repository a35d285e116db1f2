#!/bin/sh
# Clang with the prefix's C and C++ libraries, for libFuzzer. Bazel passes a compiler no variables, so
# ./dev copies this file into the prefix.
prefix=${0%/bin/*} triplet=$(uname -m)-conda-linux-gnu
exec "$prefix/bin/clang-22" --target="$triplet" --gcc-toolchain="$prefix" \
  --sysroot="$prefix/$triplet/sysroot" -B"$prefix/bin" -fsanitize-link-c++-runtime \
  -Wl,-rpath,"$prefix/lib/clang/22/lib/linux" -Wno-unused-command-line-argument "$@"
