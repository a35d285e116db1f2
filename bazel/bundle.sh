#!/usr/bin/env bash
# Usage: bundle.sh TREE DEST
# Copies an installation tree and makes it relocatable: the libraries that it takes from
# RANKMUX_PREFIX go to lib/rankmux, and every run path becomes relative but ROCm's.
set -euo pipefail

tree=$1
dest=$2.new
private=$dest/lib/rankmux

rm -rf "$dest"
cp -RL "$tree" "$dest"
chmod -R u+w "$dest"
chmod a-x "$dest"/include/rankmux/*

for file in "$dest"/bin/* "$dest"/lib/*.so "$private"/*.so; do
  libraries=$(ldd "$file" | sed -n 's/.* => \(.*\) (0x.*/\1/p' | grep -F "$RANKMUX_PREFIX/" || true)
  "$RANKMUX_PREFIX/bin/x86_64-conda-linux-gnu-strip" "$file"
  if [ -z "$libraries" ]; then
    patchelf --remove-rpath "$file"
    continue
  fi
  # conda's libraries already look for each other beside themselves.
  while read -r library; do
    [ -e "$private/${library##*/}" ] || cp -L "$library" "$private/"
  done <<<"$libraries"
  rocm=$(patchelf --print-rpath "$file" | tr : '\n' | grep -vF -e "$RANKMUX_PREFIX" -e ORIGIN || true)
  patchelf --force-rpath --set-rpath \
    "\$ORIGIN/$(realpath --relative-to="$(dirname "$file")" "$private")${rocm:+:$rocm}" "$file"
done
"$RANKMUX_PREFIX/bin/x86_64-conda-linux-gnu-strip" --strip-debug "$private"/lib{stdc++,gcc_s,gfortran}.so.*

rm -rf "$2"
mv "$dest" "$2"
