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


def _await_devices(launcher: "subprocess.Popen[bytes]", messages: IO[bytes]) -> bytes:
    """Returns the ids that the launcher's command prints."""
    said = b""
    while (line := messages.readline()) and not line.startswith(b"devices:"):
        said += line
    if devices := line.removeprefix(b"devices:").strip():
        os.write(2, said)
        return devices
    error = InvalidArgument if not line and launcher.wait() == 2 else Unavailable
    raise error(said.decode(errors="replace").strip() or "the launcher was killed")


def _relay(launcher: "subprocess.Popen[bytes]", messages: IO[bytes]) -> None:
    with messages:
        for line in messages:
            # The summary would say that its command has made no call.
            if not line.startswith((b"rankmux: served 0 calls", b"rankmux:   ")):
                os.write(2, line)
    launcher.wait()


def launch(backend: str, directory: bytes | None) -> Session:
    """Connects to the visible device that has the fewest clients, and starts what daemons lack.

    The launcher's command ends with its input: when the session ends, or this process, however.
    """
    script = f"trap '' {_WARNINGS}; echo \"devices:$RANKMUX_LISTED_DEVICES\"; read -r line; true"
    launcher = subprocess.Popen(
        [str(PREFIX / "bin/rankmux"), "run", "--backend=" + backend, "--", "/bin/sh", "-c", script],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environb | ({b"RANKMUX_DIR": directory} if directory else {}),
        start_new_session=True,  # Ctrl-C is for Python alone.
    )
    stdin, messages = cast(IO[bytes], launcher.stdin), cast(IO[bytes], launcher.stdout)
    try:
        session = Session(directory, _await_devices(launcher, messages))
    except BaseException:
        stdin.close()
        raise
    finally:
        threading.Thread(target=_relay, args=(launcher, messages), daemon=True).start()
    when_collected(session, stdin.close)
    return session
