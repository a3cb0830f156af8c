"""HTTP to one OPA process over its Unix socket.

It is written by hand, because an HTTP library spends as much on a query as OPA does. It reads only what Go's HTTP
server sends.
"""

import asyncio
import re

_Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]
_REQUEST = b"POST %b HTTP/1.1\r\nHost: opa\r\nContent-Length: %d\r\n\r\n%b"
_LENGTH = re.compile(rb"\r\nContent-Length: (\d+)\r\n")
MAX_IDLE = 32


class OpaConnections:
    """Runs each query on a connection of its own, and keeps the connection for a later query."""

    def __init__(self, socket: str) -> None:
        self._socket = socket
        self._idle: list[_Connection] = []

    async def post(self, path: str, body: bytes) -> bytes:
        """Returns the body of the response, whatever its status. Raises OSError if there is no whole response.

        Cancelling the call closes the connection, which stops OPA's evaluation.
        """
        reader, writer = await self._connection()
        keep = False
        try:
            writer.write(_REQUEST % (path.encode(), len(body), body))
            head = await reader.readuntil(b"\r\n\r\n")
            content = await (reader.readexactly(int(size[1])) if (size := _LENGTH.search(head)) else _chunks(reader))
            keep = len(self._idle) < MAX_IDLE and b"\r\nConnection: close\r\n" not in head
        except (EOFError, ValueError, asyncio.LimitOverrunError) as error:
            raise ConnectionError("its response is incomplete") from error
        finally:
            if keep:
                self._idle.append((reader, writer))
            else:
                writer.transport.abort()
        return content

    async def _connection(self) -> _Connection:
        while self._idle:
            reader, writer = self._idle.pop()
            if not reader.at_eof():
                return reader, writer
            writer.transport.abort()
        return await asyncio.open_unix_connection(self._socket)

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].transport.abort()


async def _chunks(reader: asyncio.StreamReader) -> bytes:
    chunks = []
    while size := int(await reader.readuntil(b"\r\n"), 16):
        chunks.append((await reader.readexactly(size + 2))[:-2])
    await reader.readexactly(2)
    return b"".join(chunks)
