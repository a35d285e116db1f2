# A conda package of the small archive. In the project's root:
#
#   ./dev package
#   RANKMUX_ARCHIVE=$PWD/packages/rankmux-1.1.0-linux-x86_64.tar.xz rattler-build build --recipe deploy/conda
#
# For NVIDIA's libraries, install libcufft, libcublas and libcusolver beside it.

context:
  archive: ${{ env.get("RANKMUX_ARCHIVE") }}
  version: ${{ (archive | split("/") | last | split("-"))[1] }}

package:
  name: rankmux
  version: ${{ version }}

source:
  path: ${{ archive }}

build:
  script:
    - cp -R bin include lib share "$PREFIX"
    - mkdir -p "$SP_DIR" && echo ../../python >"$SP_DIR/rankmux.pth"
  dynamic_linking:
    binary_relocation: false  # All run paths are relative already.
    missing_dso_allowlist: ["**"]

requirements:
  host:
    - python
  run:
    - __glibc >=2.28
    - numpy >=1.23

tests:
  - script:
      - rankmux doctor --backend cpu --self-test
      - python -c "import rankmux; assert rankmux.connect('cpu').pack([7]).read() == [7]"

about:
  summary: One GPU for all MPI ranks of a quantum-chemistry job
  license: BSD-3-Clause
  license_file: share/rankmux/LICENSE
