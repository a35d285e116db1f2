"""Usage: packets.py PREFIX COMMAND... > released/VERSION/packets.json

Records what a release's client library and its daemon, both in PREFIX, say to each other while
COMMAND runs. test_released_client.py plays the client's side to today's daemon.

Each exchange has the request and the reply, and what each side wrote to shared memory before it
sent its packet. Bytes are in Base64.
"""

import base64
import json
import mmap
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

MAX_PACKET = 1 << 16


def encode(data):
    return base64.b64encode(data).decode()


def connect(directory):
    """Waits for the socket of the one daemon in `directory`."""
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    for _ in range(3000):
        for path in Path(directory).glob("*/shm.sock"):
            if connection.connect_ex(str(path)) == 0:
                return connection
        time.sleep(0.02)
    raise TimeoutError(f"no daemon answers in {directory}")


class Segments:
    """The client's shared memory, in the order that it was attached."""

    def __init__(self):
        self._live, self._seen = [], []

    def add(self, descriptor):
        self._live.append(np.frombuffer(mmap.mmap(descriptor, 0), np.uint64))
        self._seen.append(np.zeros_like(self._live[-1]))
        return self._live[-1].nbytes

    def changes(self):
        """[segment, offset, bytes] for each run of words that has changed since the last call."""
        for segment, (live, seen) in enumerate(zip(self._live, self._seen, strict=True)):
            words = np.flatnonzero(live != seen)
            for run in np.split(words, np.flatnonzero(np.diff(words) > 1) + 1):
                if run.size > 0:
                    yield [segment, 8 * int(run[0]), encode(live[run].tobytes())]
            seen[words] = live[words]


def relay(client, daemon):
    segments = Segments()
    while (packet := socket.recv_fds(client, MAX_PACKET, 1))[0]:
        request, descriptors = packet[:2]
        exchange = {"attaches": segments.add(descriptors[0]) if descriptors else 0}
        exchange |= {"client_wrote": list(segments.changes()), "request": encode(request)}
        socket.send_fds(daemon, [request], descriptors)
        reply = daemon.recv(MAX_PACKET)
        yield exchange | {"daemon_wrote": list(segments.changes()), "reply": encode(reply)}
        client.send(reply)


def record(prefix, command):
    with tempfile.TemporaryDirectory() as real, tempfile.TemporaryDirectory() as tapped:
        listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        os.mkdir(f"{tapped}/cpu")
        listener.bind(f"{tapped}/cpu/shm.sock")
        listener.listen()
        listener.settimeout(60)  # The command may fail before it connects.
        rankmuxd = [f"{prefix}/bin/rankmuxd", "--backend=cpu"]
        with (
            subprocess.Popen(rankmuxd, env=os.environ | {"RANKMUX_DIR": real}) as daemon,
            subprocess.Popen(command, env=os.environ | {"RANKMUX_DIR": tapped}, stdout=sys.stderr),
        ):
            try:
                return list(relay(listener.accept()[0], connect(real)))
            finally:
                daemon.terminate()


if __name__ == "__main__":
    print("[" + ",\n".join(map(json.dumps, record(sys.argv[1], sys.argv[2:]))) + "]")
