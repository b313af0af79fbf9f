"""Length-prefixed messages on a stream socket."""

import socket
import struct
from typing import Any

from grader.values import decode, encode

LENGTH = struct.Struct("<I")


def frame(body: bytes) -> bytes:
    return LENGTH.pack(len(body)) + body


def send(channel: socket.socket, value: Any) -> None:
    channel.sendall(frame(encode(value)))


def receive(channel: socket.socket) -> Any:
    """Wait for a plain value from a trusted peer. Raises EOFError once the peer has gone."""
    (length,) = LENGTH.unpack(_exactly(channel, LENGTH.size))
    return decode(_exactly(channel, length))


def _exactly(channel: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        try:
            chunk = channel.recv(size - len(data))
        except ConnectionError:
            chunk = b""
        if not chunk:
            raise EOFError
        data += chunk
    return bytes(data)
