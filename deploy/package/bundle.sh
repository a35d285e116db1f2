#!/usr/bin/env bash
# Usage: bundle.sh TREE DEST
# Completes the tree that Bazel has built, and makes it relocatable: the libraries that it takes
# from RANKMUX_PREFIX go to lib/rankmux, and every run path becomes relative but ROCm's.
set -euo pipefail
umask 022

dest=$2.new
private=$dest/lib/rankmux
strip=${AR%-ar}-strip

# Usage: relocate FILE
relocate() {
  local libraries library rocm
  libraries=$(ldd "$1" | sed -n 's/.* => \(.*\) (0x.*/\1/p' | grep -F "$RANKMUX_PREFIX/" || true)
  "$strip" "$1"
  if [ -z "$libraries" ]; then
    patchelf --remove-rpath "$1"
    return
  fi
  # conda's libraries already look for each other beside themselves.
  while read -r library; do
    [ -e "$private/${library##*/}" ] || install "$library" "$private/"
  done <<<"$libraries"
  rocm=$(patchelf --print-rpath "$1" | tr : '\n' | grep -vF -e "$RANKMUX_PREFIX" -e ORIGIN || true)
  patchelf --force-rpath --set-rpath \
    "\$ORIGIN/$(realpath --relative-to="$(dirname "$1")" "$private")${rocm:+:$rocm}" "$1"
}

# Usage: add FOLDER FILE...   Copies the files, and fills in the version.
add() {
  mkdir -p "$dest/$1"
  for file in "${@:2}"; do sed "s/@VERSION@/$version/" "$file" >"$dest/$1/${file##*/}"; done
}

# All that build_hip.sh compiles or includes.
add_hip_sources() {
  install deploy/package/build_hip.sh "$dest/share/rankmux/hip/build.sh"
  {
    find base kernels \( -name cuda -o -name emulated -o -name opencl -o -name cpu \) -prune -o \
      \( -name '*.cu' -o -name '*.h' -o -name '*.lds' \) -print
    ls kernels/gpu/hip/*.cc kernels/gpu/vendor_*.cc
  } | LC_ALL=C sort | tar --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=a=rX,u+w \
    --hard-dereference -c -T - -C "$RANKMUX_PREFIX/include" absl | gzip -n >"$dest/share/rankmux/hip/sources.tar.gz"
}

rm -rf "$dest"
cp -RL --no-preserve=mode "$1" "$dest"
binaries=("$dest"/bin/* "$dest"/lib/*.so* "$private"/*.so)
chmod a+x "${binaries[@]}"
for file in "${binaries[@]}"; do relocate "$file"; done
find "$private" -regex '.*/lib\(stdc++\|gcc_s\|gfortran\|quadmath\)\.so.*' -exec "$strip" --strip-debug {} +
python deploy/package/erase_path.py "$RANKMUX_PREFIX" "${binaries[@]}" "$private"/*.so.*
for file in "$dest"/lib/*.so.*; do ln -s "${file##*/}" "${file%.*}"; done

version=$("$dest/bin/rankmux" --version | cut -d ' ' -f 2)
python -B client/bindings/c_api.py client/include/rankmux/rankmux.h >"$dest/share/rankmux/c_api.json"
python -B client/bindings/fortran.py "$dest/share/rankmux/c_api.json" client/fortran/rankmux.f90 \
  >"$dest/include/rankmux/rankmux.f90"
add lib/python/rankmux client/python/rankmux/*.py client/python/rankmux/py.typed
add_hip_sources
add lib/pkgconfig deploy/package/*.pc
add lib/cmake/rankmux deploy/package/*.cmake
cp -R README.md LICENSE deploy docs examples "$dest/share/rankmux"
rm -r "$dest/share/rankmux/deploy/package"
for command in rankmux rankmuxd; do
  install -D -m 644 deploy/package/completion.bash "$dest/share/bash-completion/completions/$command"
done
python deploy/package/licences.py "$RANKMUX_PREFIX" "$private" "$dest/share/rankmux/licences"

rm -rf "$2"
mv "$dest" "$2"
