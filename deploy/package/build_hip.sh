#!/usr/bin/env bash
# Builds the HIP plug-in of the installation that this file lies in. The code that does not depend
# on ROCm comes compiled.
set -euo pipefail

usage() {
  cat <<'EOF'
Usage: build.sh [TARGET...]

Builds rankmux's HIP plug-in with the hipcc on PATH, or RANKMUX_HIPCC, and installs it. The targets
are by default those of gfx90a, gfx942 and gfx950 that the compiler knows. RANKMUX_JOBS limits the
compilers that run at once.
EOF
}

fail() {
  echo "build.sh: $*" >&2
  exit 2
}

[[ ${1:-} != -h && ${1:-} != --help ]] || { usage && exit 0; }
for target; do [[ $target =~ ^gfx[0-9a-f]+$ ]] || fail "$target is no target such as gfx90a"; done
here=$(dirname "$(realpath "$0")")
plugins=$(realpath "$here/../../../lib/rankmux")
[ -w "$plugins" ] || fail "cannot write to $plugins; ask its owner, or copy the installation"
hipcc=$(command -v "${RANKMUX_HIPCC:-hipcc}") || fail "no hipcc is on PATH; load ROCm's module"
hipcc=$(realpath -s "$hipcc")
rocm=$(dirname "$(dirname "$(realpath "$hipcc")")")
export HIP_PLATFORM=amd

# hipcc passes its arguments through a shell, so it gets only plain, relative paths.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
tar -xzf "$here/sources.tar.gz"
ln -s "$plugins" libraries
ln -s "$here/gpu_host_code.a" .

# Usage: compiles TARGET HEADER [CODE]
compiles() {
  printf '#include <%s>\n%s\n' "$2" "${3:-}" >probe.cu
  "$hipcc" -x hip -std=c++20 "--offload-arch=$1" -c probe.cu -o probe.o >probe.log 2>&1
}

targets=("$@")
if [ $# -eq 0 ]; then
  for target in gfx90a gfx942 gfx950; do
    if compiles $target stddef.h; then targets+=("$target"); fi
  done
fi
for target in "${@:-${targets[0]:-gfx90a}}"; do
  compiles "$target" stddef.h || fail "$hipcc cannot compile for $target: $(cat probe.log)"
done
compiles "${targets[0]}" span 'static_assert(_GLIBCXX_RELEASE >= 11);' ||
  fail "hipcc needs the headers of GCC 11 or later; set HIPCC_COMPILE_FLAGS_APPEND=--gcc-toolchain=DIR"
compiles "${targets[0]}" rocprim/rocprim_version.hpp || fail "this ROCm lacks rocPRIM's headers"

(IFS=, && echo "#define RANKMUX_HIP_TARGETS \"${targets[*]}\"") >targets.h
flags=(-x hip -std=c++20 -O3 -fPIC -ffp-contract=off -mwavefrontsize64 -munsafe-fp-atomics -w -I.
  -DNDEBUG -DRANKMUX_HIP -DRANKMUX_WARP_SIZE=64 -include targets.h "${targets[@]/#/--offload-arch=}")

# Usage: compile SUFFIX [FLAG]
compile() {
  find kernels -name "*$1" -print0 |
    xargs -0 -P "${RANKMUX_JOBS:-$(nproc)}" -I{} "$hipcc" "${flags[@]}" "${@:2}" -c {} -o {}.o
}

echo "build.sh: compiling for ${targets[*]}, which takes some minutes" >&2
compile .cu
compile .cc --cuda-host-only
mapfile -t objects < <(find kernels -name '*.o' | sort)
libraries=(libraries/lib{absl_*,hwy*,xxhash,stdc++}.so.*)
echo "-rpath \$ORIGIN -rpath '$rocm/lib'" >paths
"$hipcc" "--offload-arch=${targets[0]}" -shared -s -o plugin.so "${objects[@]}" \
  -Wl,--whole-archive,gpu_host_code.a,--no-whole-archive,-z,defs,--as-needed "${libraries[@]/#/-Wl,}" \
  -Wl,--version-script=kernels/backend/plugins/plugin.lds -Wl,@paths -pthread -ldl

# Jobs that run keep the old file.
install -m 755 plugin.so "$plugins/.librankmux_hip.so.new"
mv "$plugins/.librankmux_hip.so.new" "$plugins/librankmux_hip.so"
echo "build.sh: installed it. On a node with a GPU, run: rankmux doctor --self-test --backend hip" >&2
