"""Someone who has the archive, and neither the checkout nor the toolchain that built it."""

import contextlib
import json
import os
import platform
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

CHECKOUT = Path(__file__).parents[2]
(ARCHIVE,) = CHECKOUT.glob(f"packages/*-{platform.machine()}.tar.xz")
TOOLCHAIN = Path(os.environ["RANKMUX_PREFIX"])
TOOLS = Path(os.environ["RANKMUX_TEST_TOOLS"])  # The prefix of tests/environment.yml.
PYTHON = sys.executable
MPIRUN = [TOOLS / "bin/mpirun", "--oversubscribe", "-n"]

LOCAL_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "^tcp,openib",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "^rsh,ssh,slurm",
    "OMPI_CC": "cc",
    "OMPI_CXX": "c++",
    "OMP_NUM_THREADS": "1",
}


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name, path=os.defpath)]
    return pytest.mark.skipif(bool(missing), reason=f"the system lacks {' and '.join(missing)}")


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def run(*command, status=0, **options):
    outcome = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    assert outcome.returncode == status, outcome.stdout + outcome.stderr
    return outcome


class User:
    def __init__(self, prefix, home, temporary):
        self.prefix, self.home = prefix, home
        self.rankmux = prefix / "bin/rankmux"
        self.examples = prefix / "share/rankmux/examples"
        self.data = shutil.copytree(CHECKOUT / "tests/data", home / "data")
        self.environment = {"PATH": os.defpath, "HOME": home, "TMPDIR": temporary} | LOCAL_MPI
        hidden = [CHECKOUT, TOOLCHAIN, *Path(os.environ["RANKMUX_CACHE"]).glob("build-*")]
        self._sandbox = [TOOLS / "bin/bwrap", "--dev-bind", "/", "/", "--chdir", home]
        self._sandbox += [word for folder in hidden for word in ("--tmpfs", folder)]

    def run(self, *command, status=0, timeout=300, **variables):
        environment = self.environment | variables
        return run(*self._sandbox, *command, status=status, env=environment, timeout=timeout)

    def pkg_config(self, *arguments):
        path = self.prefix / "lib/pkgconfig"
        return self.run("pkg-config", *arguments, PKG_CONFIG_PATH=path).stdout.split()

    def protocol(self):
        """The descriptors of the installed .proto files."""
        folder = self.prefix / "share/rankmux/proto"
        self.run(PYTHON, "-m", "grpc_tools.protoc", "-I", folder, "-oset", *folder.iterdir())
        return FileDescriptorSet.FromString((self.home / "set").read_bytes())

    @contextlib.contextmanager
    def daemon(self, *flags):
        """Yields a function that returns its status."""
        command = [self.prefix / "bin/rankmuxd", *flags]

        def status():
            ask = [self.rankmux, "status", "--json"]
            answer = subprocess.run(ask, env=self.environment, capture_output=True, check=False)
            return json.loads(answer.stdout or "null")

        with subprocess.Popen(command, env=self.environment) as process:
            try:
                assert eventually(status)
                yield status
            finally:
                process.terminate()
