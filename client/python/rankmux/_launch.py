"""Starts daemons through `rankmux run`, which elects one for each GPU and restarts it."""

import json
import os
import subprocess
import threading
from typing import IO, cast

from ._errors import InvalidArgument, Unavailable
from ._library import PREFIX
from ._session import Session, when_collected

# The signals with which schedulers warn all processes of a job. The launcher's command outlasts them.
_WARNINGS = "HUP INT QUIT USR1 USR2 ALRM TERM XCPU"


def _device_ids(backend: str) -> bytes:
    command = [str(PREFIX / "bin/rankmuxd"), "--list-devices", "--backend=" + backend]
    survey = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if survey.returncode != 0:
        raise (InvalidArgument if survey.returncode == 2 else Unavailable)(survey.stderr.strip())
    return ",".join(device["id"] for device in json.loads(survey.stdout)["devices"]).encode()


def _relay(launcher: "subprocess.Popen[bytes]", messages: IO[bytes]) -> None:
    with messages:
        for line in messages:
            if not line.startswith(b"rankmux: served 0 calls"):  # Its command makes none.
                os.write(2, line)
    launcher.wait()


def launch(backend: str, directory: bytes | None) -> Session:
    """Connects to the visible device that has the fewest clients, and starts what daemons lack.

    The launcher's command ends with its input: when the session ends, or this process, however.
    """
    devices = _device_ids(backend)
    wait = ["/bin/sh", "-c", f"trap '' {_WARNINGS}; echo; read -r line; true"]
    launcher = subprocess.Popen(
        [str(PREFIX / "bin/rankmux"), "run", "--backend=" + backend, "--", *wait],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environb | ({b"RANKMUX_DIR": directory} if directory else {}),
        start_new_session=True,  # Ctrl-C is for Python alone.
    )
    stdin, messages = cast(IO[bytes], launcher.stdin), cast(IO[bytes], launcher.stdout)
    try:
        if (line := messages.readline()) != b"\n":
            raise Unavailable(line.decode(errors="replace").strip() or "the launcher was killed")
        session = Session(directory, devices)
    except BaseException:
        stdin.close()
        raise
    finally:
        threading.Thread(target=_relay, args=(launcher, messages), daemon=True).start()
    when_collected(session, stdin.close)
    return session
