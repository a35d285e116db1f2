"""Multiplies two blocks with a stock gRPC client, as any language can.

python -m grpc_tools.protoc -I "$(pkg-config --variable=proto_dir rankmux)" rankmux.proto \
    --python_out=. --grpc_python_out=.
rankmuxd &
python grpc_multiply.py ADDRESS  # The grpc_address that `rankmux status` shows.
"""

import queue
import struct
import sys
from typing import Any

import grpc
import rankmux_pb2 as pb
import rankmux_pb2_grpc


def multiply(channel: Any) -> tuple[float, ...]:
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    replies = rankmux_pb2_grpc.RankmuxStub(channel).Session(iter(requests.get, None))

    def call(**request: Any) -> Any:
        requests.put(pb.Request(**request))
        reply = next(replies)
        if reply.code != 0:
            raise RuntimeError(reply.message)
        return reply

    def upload(data: bytes) -> Any:
        """Up to 1 MiB fit one write."""
        segment = call(create_segment={"bytes": len(data)}).handle
        call(write_segment={"segment": segment, "data": data})
        return pb.Region(segment=segment, bytes=len(data))

    def array(*values: float) -> Any:
        region = upload(struct.pack(f"<{len(values)}d", *values))
        return call(create_array={"length": len(values), "values": region}).handle

    call(hello={"protocol_version": 1, "label": b"grpc_multiply"})

    # C += A B^T, where A and B are 2 x 3. All are stored column by column.
    a, b, c = array(1, 2, 3, 4, 5, 6), array(1, 0, 0, 1, 1, 1), array(0, 0, 0, 0)
    task = struct.pack("<3i4x3q", 2, 2, 3, 0, 0, 0)
    call(multiply={"alpha": 1, "a": a, "b": b, "c": c, "tasks": upload(task)})

    result = upload(bytes(4 * 8))
    call(read_array={"array": c, "values": result})
    return struct.unpack("<4d", call(read_segment={"region": result}).data)


# grpcio can hang at exit if a stream is still open. Closing the channel ends the session.
with grpc.insecure_channel(sys.argv[1]) as channel:
    print(*multiply(channel))
