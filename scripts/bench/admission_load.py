"""Sends load to a webhook over TLS on loopback. Run as a program, this module is the baseline: an empty handler."""

import asyncio
import json
import re
import socket
import ssl
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from scripts.process import ScriptError
from tests.fakes.admission_stage import HOST
from watchclock.admission.https import Listener
from watchclock.admission.settings import ADMIT_PATH, MUTATE_PATH
from watchclock.core.model import Json

CONNECTIONS = 4
MARK = "-" + "0" * 9
_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


def encode(review: Json, path: str = ADMIT_PATH) -> bytes:
    body = json.dumps(review, separators=(",", ":")).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: {HOST}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n".encode() + body


class Unique:
    """Sends the same requests in turn, each time with a new number in place of `MARK`, so that no two are equal."""

    def __init__(self, requests: Sequence[bytes]) -> None:
        self._requests = [each.split(MARK.encode()) for each in requests]
        self._numbers = count()

    def __next__(self) -> bytes:
        number = next(self._numbers)
        return (b"-%09d" % number).join(self._requests[number % len(self._requests)])


class Connection:
    """A keep-alive HTTP connection. It is written by hand, because an HTTP library costs more than the answer."""

    def __init__(self, port: int, trust: ssl.SSLContext) -> None:
        plain = socket.create_connection(("127.0.0.1", port), timeout=30)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket = trust.wrap_socket(plain, server_hostname=HOST)

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def send(self, request: bytes) -> bytes:
        self._socket.sendall(request)
        received = b""
        while chunk := self._socket.recv(1 << 16):
            head, ended, body = (received := received + chunk).partition(b"\r\n\r\n")
            length = _LENGTH.search(head)
            if ended and (len(body) >= int(length[1]) if length else body.endswith(b"0\r\n\r\n")):
                if not head.startswith(b"HTTP/1.1 200") or b"could not be evaluated" in body:
                    raise ScriptError(f"the webhook answered {received[:500]!r}")
                return body if length else b"".join(body.split(b"\r\n")[1::2])
        raise ScriptError("the webhook hung up")


def flood(port: int, trust: ssl.SSLContext, requests: Unique, seconds: float, most: int = sys.maxsize) -> int:
    """Sends requests as fast as they are answered, and returns how many were answered."""
    end = time.monotonic() + seconds

    def work(_: int) -> int:
        sent = 0
        with Connection(port, trust) as connection:
            while sent < most // CONNECTIONS and time.monotonic() < end:
                connection.send(next(requests))
                sent += 1
        return sent

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return sum(pool.map(work, range(CONNECTIONS)))


def paced(port: int, trust: ssl.SSLContext, requests: Unique, total: int, rate: float) -> list[float]:
    """Returns the latencies at a steady rate. A request that a slow answer delays counts the delay too."""
    latencies = []
    with Connection(port, trust) as connection:
        start = time.monotonic()
        for number in range(total):
            due = start + number / rate
            if (early := due - time.monotonic()) > 0:
                time.sleep(early)
                due = time.monotonic()  # how late this side wakes is not the webhook's doing
            connection.send(next(requests))
            latencies.append(time.monotonic() - due)
    return latencies


async def _serve_nothing(port: int, certificate: bytes, key: bytes) -> None:
    async def allow(_: Json) -> Json:
        return {"allowed": True}

    await Listener({ADMIT_PATH: allow, MUTATE_PATH: allow}, "127.0.0.1", port).use(certificate, key)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(
        _serve_nothing(int(sys.argv[1]), *(Path(sys.argv[2], name).read_bytes() for name in ("tls.crt", "tls.key")))
    )
