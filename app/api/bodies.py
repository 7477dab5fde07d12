"""The bytes of a request: streamed, inflated and held to a limit."""

import zlib
from collections.abc import AsyncGenerator

from starlette.requests import ClientDisconnect

from stumpwise.app.api.messages import Incoming
from stumpwise.app.errors import TooLargeError
from stumpwise.core.errors import DataError

CHUNK_BYTES = 1 << 20
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class Body:
    def __init__(self, incoming: Incoming, limit: int, advice: str) -> None:
        self._receive = incoming.receive
        self._sending = True
        self._size = 0
        self.has_more = True
        self._declared = int(incoming.headers.get(b"content-length", 0))
        self._inflater = None
        if (encoding := incoming.headers.get(b"content-encoding")) and encoding != b"identity":
            if encoding.lower() not in (b"gzip", b"deflate"):
                raise DataError("Content-Encoding must be gzip or deflate, or be left out.")
            self._inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
        self.limit_to(limit, advice)

    def limit_to(self, limit: int, advice: str) -> None:
        self._limit, self._advice = limit, advice
        if self._declared > limit or self._size > limit:
            raise TooLargeError(f"The request is over the limit of {limit:,} bytes. {advice}")

    async def read(self, at_least: float = CHUNK_BYTES) -> bytes:
        """The next `at_least` bytes or somewhat more, or all that is left."""
        chunks = []
        wanted = self._size + at_least
        while self._size < wanted and self.has_more:
            if self._inflater and (self._inflater.unconsumed_tail or not self._sending):
                chunk = self._inflater.unconsumed_tail
            else:
                message = await self._receive()
                if message["type"] != "http.request":
                    raise ClientDisconnect
                chunk, self._sending = message.get("body", b""), message.get("more_body", False)
            self.has_more = self._sending
            if self._inflater:
                chunk = self._inflate(chunk)
                self.has_more |= not self._inflater.eof
            chunks.append(chunk)
            self._size += len(chunk)
            if self._size > self._limit:
                self.limit_to(self._limit, self._advice)
        return b"".join(chunks)

    async def chunks(self) -> AsyncGenerator[bytes]:
        while self.has_more:
            yield await self.read()

    def _inflate(self, chunk: bytes) -> bytes:
        assert self._inflater is not None
        try:
            inflated = self._inflater.decompress(chunk, CHUNK_BYTES)
        except zlib.error:
            raise DataError("The body is not compressed as its Content-Encoding says.") from None
        if not (inflated or self._sending or self._inflater.eof):
            raise DataError("The compressed body is cut short. Send it again.")
        if self._inflater.unused_data:
            raise DataError("More follows the compressed body. Compress it as a whole.")
        return inflated
