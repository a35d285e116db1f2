"""Today's daemon serves the client library of each release, whose packets have been recorded."""

import ctypes
import fcntl
import json
import mmap
import os
import socket
from base64 import b64decode
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import message_factory

import packets

RECORDINGS = sorted(Path(__file__).with_name("released").glob("*/packets.json"))
assert RECORDINGS


def new_segment(size):
    """conda's Python lacks these calls and constants of Linux."""
    allow_sealing, add_seals, seal_shrink = 2, 1033, 2
    descriptor = ctypes.CDLL(None).memfd_create(b"segment", allow_sealing)
    os.ftruncate(descriptor, size)
    fcntl.fcntl(descriptor, add_seals, seal_shrink)
    return descriptor


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.parent.name)
def test_its_packets_get_the_same_answers(user, recording):
    messages = message_factory.GetMessages(user.protocol().file)
    request_type, reply_type = messages["rankmux.v1.Request"], messages["rankmux.v1.Reply"]
    segments, kinds, compared = [], set(), 0
    grants = {}  # Today's random grants, by the recorded ones.

    with (
        user.daemon("--backend=cpu"),
        packets.connect(next(user.environment["TMPDIR"].glob("rankmux*"))) as daemon,
    ):

        def ask(packet, descriptors=()):
            socket.send_fds(daemon, [packet], descriptors)
            reply = reply_type.FromString(daemon.recv(packets.MAX_PACKET))
            assert (reply.code, reply.message) == (0, "")
            return reply

        for exchange in json.loads(recording.read_text()):
            attached = [new_segment(exchange["attaches"])] if exchange["attaches"] else []
            segments += [mmap.mmap(descriptor, 0) for descriptor in attached]
            for segment, offset, data in exchange["client_wrote"]:
                segments[segment][offset : offset + len(b64decode(data))] = b64decode(data)

            request = b64decode(exchange["request"])
            parsed = request_type.FromString(request)
            kinds.add(parsed.WhichOneof("kind"))
            if parsed.HasField("fetch_share"):
                parsed.fetch_share.grant = grants[parsed.fetch_share.grant]
                request = parsed.SerializeToString()
            then, now = reply_type.FromString(b64decode(exchange["reply"])), ask(request, attached)
            grants[then.grant] = now.grant
            assert (now.id, now.daemon.backend) == (then.id, then.daemon.backend)
            assert [share.blocks for share in now.shares] == [share.blocks for share in then.shares]
            assert now.triples.tuples == then.triples.tuples
            assert now.triples.energy == pytest.approx(then.triples.energy, rel=1e-12)
            for segment, offset, data in exchange["daemon_wrote"]:
                wanted = np.frombuffer(b64decode(data))
                given = np.frombuffer(segments[segment][offset : offset + wanted.nbytes])
                assert given == pytest.approx(wanted, rel=1e-12, abs=1e-12)
                compared += wanted.size

            # Handles are random. Under their recorded numbers, later packets need no change.
            if then.handle != 0:
                restore = {"earlier": then.handle, "handle": now.handle}
                ask(request_type(restore=restore).SerializeToString())

    assert kinds >= {"hello", "collocate", "integrate", "multiply", "read_array", "triples"}
    assert compared > 500
