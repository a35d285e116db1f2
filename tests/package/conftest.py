"""`./dev test-package` runs these tests, in a Python that has the wheel installed."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

import rankmux
from user import ARCHIVE, User, eventually


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """The archive, unpacked outside the checkout and then moved."""
    folder = tmp_path_factory.mktemp("unpacked")
    subprocess.run(["tar", "-xf", ARCHIVE, "-C", folder], check=True)
    (top,) = folder.iterdir()
    return top.rename(folder / "moved")


@pytest.fixture
def temporary():
    """A TMPDIR that is short enough for sockets. Whatever is started in it must clean up."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)
        assert eventually(lambda: not list(Path(folder).glob("rankmux*/*")))


@pytest.fixture
def user(prefix, tmp_path, temporary):
    return User(prefix, tmp_path, temporary)


@pytest.fixture(scope="session")
def client():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        command = [rankmux.PREFIX / "bin/rankmuxd"]
        with subprocess.Popen(command, env=os.environ | {"RANKMUX_DIR": folder}) as daemon:
            try:
                assert eventually(lambda: list(Path(folder).glob("*/grpc.sock")))
                yield rankmux.connect(directory=folder, start=False)
            finally:
                daemon.terminate()
