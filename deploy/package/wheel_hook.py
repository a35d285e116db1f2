"""Puts an installation into the wheel: that of `./dev package`, or else one that it builds."""

import os
import platform
import subprocess
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class InstallationHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        installation = os.environ.get("RANKMUX_INSTALLATION") or self._build()
        build_data["force_include"][installation] = "rankmux/_installation"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-manylinux_2_28_{platform.machine()}"

    def _build(self) -> str:
        self._folder = tempfile.TemporaryDirectory()

        # pip's own variables would mislead the toolchain's Python.
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}
        environment["RANKMUX_NVIDIA_LIBRARIES"] = "no"  # The extra `cuda` brings them.
        dev = os.path.join(self.root, "dev")
        subprocess.run([dev, "install", self._folder.name], env=environment, check=True)

        # pip is about to remove its clone. What was compiled stays in the shared cache.
        subprocess.run([dev, "bazel", "clean", "--expunge"], env=environment, check=True)
        return self._folder.name
