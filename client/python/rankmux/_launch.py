"""Starts daemons through `rankmux run`, which elects one for each GPU and restarts it."""

import os
import subprocess
import threading
from typing import IO, cast

from ._errors import InvalidArgument, Unavailable
from ._library import PREFIX
from ._session import Session, when_collected

# The signals with which schedulers warn all processes of a job. The launcher's command outlasts them.
_WARNINGS = "HUP INT QUIT USR1 USR2 ALRM TERM XCPU"

# The launcher's summary would say that its command has made no call.
_SUMMARY = b"rankmux: served 0 calls", b"rankmux:   "


def _await_devices(launcher: "subprocess.Popen[bytes]", messages: IO[bytes]) -> bytes:
    """Returns the ids that the launcher's command prints."""
    said = b""
    while (line := messages.readline()) and not line.startswith(b"devices:"):
        said += b"" if line.startswith(_SUMMARY) else line
    if devices := line.removeprefix(b"devices:").strip():
        os.write(2, said)
        return devices
    error = InvalidArgument if not line and launcher.wait() == 2 else Unavailable
    raise error(said.decode(errors="replace").strip() or "the launcher was killed")


def _relay(launcher: "subprocess.Popen[bytes]", messages: IO[bytes]) -> None:
    with messages:
        for line in messages:
            if not line.startswith(_SUMMARY):
                os.write(2, line)
    launcher.wait()


class Launcher:
    """Starts a daemon for each visible device that has none.

    The command that it runs only waits for its input to close. That happens when the last session
    of this object ends, or when this process does, even if it is killed.
    """

    def __init__(self, backend: str, directory: bytes | None) -> None:
        script = (
            f"trap '' {_WARNINGS}; echo \"devices:$RANKMUX_LISTED_DEVICES\"; read -r line; true"
        )
        launcher = subprocess.Popen(
            [
                str(PREFIX / "bin/rankmux"),
                "run",
                "--backend=" + backend,
                "--",
                "/bin/sh",
                "-c",
                script,
            ],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environb | ({b"RANKMUX_DIR": directory} if directory else {}),
            start_new_session=True,  # Ctrl-C is for Python alone.
        )
        stdin, messages = cast(IO[bytes], launcher.stdin), cast(IO[bytes], launcher.stdout)
        self._directory = directory
        try:
            self.devices = _await_devices(launcher, messages)  # With commas between.
        except BaseException:
            stdin.close()
            raise
        finally:
            threading.Thread(target=_relay, args=(launcher, messages), daemon=True).start()
        when_collected(self, stdin.close)

    def connect(self, devices: bytes | None = None) -> Session:
        """Connects to the one of `devices`, by default of all, that has the fewest clients."""
        return Session(self._directory, devices or self.devices, self)
