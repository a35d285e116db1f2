"""A Spack package of an archive of `./dev package`. In the folder that has the archive:

spack install --no-checksum rankmux
"""

import os
import platform
from typing import Any

from spack.package import (
    Executable,
    Package,
    conflicts,
    depends_on,
    install_tree,
    variant,
    version,
)


class Rankmux(Package):  # type: ignore[misc]
    """One GPU for all MPI ranks of a quantum-chemistry job."""

    url = f"file://{os.getcwd()}/rankmux-1.1.0-linux-{platform.machine()}.tar.xz"
    manual_download = True

    version("1.1.0")

    variant("cuda", default=False, description="Take cuFFT, cuBLAS and cuSOLVER from Spack's CUDA")
    variant("rocm", default=False, description="Build the HIP plug-in with Spack's ROCm")

    conflicts("platform=darwin")
    depends_on("cuda@12:13", type="run", when="+cuda")
    for library in ("hip", "rocprim", "hipfft", "rocblas", "rocsolver"):
        depends_on(library, when="+rocm")

    def install(self, spec: Any, prefix: Any) -> None:
        install_tree(".", prefix)
        if spec.satisfies("+rocm"):
            build = Executable(prefix.share.rankmux.hip.join("build.sh"))
            build.add_default_env("RANKMUX_HIPCC", spec["hip"].prefix.bin.hipcc)
            build.add_default_env("CPATH", spec["rocprim"].prefix.include)
            build()

    def setup_run_environment(self, env: Any) -> None:
        env.prepend_path("PYTHONPATH", self.prefix.lib.python)
        for name in ("cuda", "hipfft", "rocblas", "rocsolver"):
            if name in self.spec:
                folder = "lib64" if name == "cuda" else "lib"
                env.append_path("LD_LIBRARY_PATH", self.spec[name].prefix.join(folder))
