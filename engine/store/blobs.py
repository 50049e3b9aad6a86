"""Bytes of any size, stored once for each tenant under their SHA-256."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import zstandard
from sqlmodel import col, delete, insert, select

from engine.errors import TieoutError
from engine.store.books import Books
from engine.store.tables import Blob, BlobChunk

CHUNK_BYTES = 4 * 2**20
ZSTD_LEVEL = 1
# A table of text repeats itself only nearby, and a hash table this small stays in the processor's cache.
_ZSTD = zstandard.ZstdCompressionParameters.from_level(ZSTD_LEVEL, hash_log=12)


class DamagedStoreError(TieoutError):
    code = "STORE_DAMAGED"


@dataclass(frozen=True)
class Packed:
    """A blob ready to be written. Packing is the slow part, and needs no transaction."""

    sha256: str
    compressed: bool
    chunks: Iterable[bytes] = field(repr=False)


def pack(content: bytes, sha256: str | None = None, *, compress: bool = True) -> Packed:
    view = memoryview(content)
    chunks = [view[start : start + CHUNK_BYTES] for start in range(0, len(view), CHUNK_BYTES)]
    stored = map(zstandard.ZstdCompressor(compression_params=_ZSTD).compress if compress else bytes, chunks)
    return Packed(sha256 or hashlib.sha256(content).hexdigest(), compress, tuple(stored))


def pack_stream(chunks: Iterable[bytes], sha256: str) -> Packed:
    """For a blob too large to hold. It is compressed as it is written, and can be written once."""
    return Packed(sha256, True, map(zstandard.ZstdCompressor(compression_params=_ZSTD).compress, chunks))


def put_blob(books: Books, packed: Packed, *, lasting: bool = True) -> None:
    if blob := _blob(books, packed.sha256):
        blob.lasting |= lasting
        return
    books.put(Blob(sha256=packed.sha256, compressed=packed.compressed, lasting=lasting))
    for position, chunk in enumerate(packed.chunks):
        values = {
            "tenant": books.tenant.name,
            "sha256": packed.sha256,
            "position": position,
            "content": chunk,
        }
        books.session.connection().execute(insert(BlobChunk), values)


def get_blob(books: Books, sha256: str, name: str) -> bytes:
    """Nothing is handed out unchecked. `name` says what the blob is, should it be damaged."""
    blob = _blob(books, sha256)
    if blob is None:
        raise DamagedStoreError(f"The {name} is missing from the store.")
    query = select(BlobChunk.content).where(*_chunks_of(blob)).order_by(col(BlobChunk.position))
    try:
        chunks = books.session.exec(query)
        content = b"".join(map(_decompressed, chunks) if blob.compressed else chunks)
    except (zstandard.ZstdError, TypeError):
        content = None
    if content is None or hashlib.sha256(content).hexdigest() != sha256:
        raise DamagedStoreError(f"The {name} has changed since it was stored.")
    return content


def drop_blob(books: Books, sha256: str) -> None:
    """One that a record rests on stays."""
    if (blob := _blob(books, sha256)) and not blob.lasting:
        books.session.exec(delete(BlobChunk).where(*_chunks_of(blob)))
        books.session.delete(blob)


def _blob(books: Books, sha256: str) -> Blob | None:
    return books.session.exec(books.select(Blob, Blob.sha256 == sha256)).first()


def _chunks_of(blob: Blob) -> tuple[Any, ...]:
    return BlobChunk.tenant == blob.tenant, BlobChunk.sha256 == blob.sha256


def _decompressed(chunk: bytes) -> bytes:
    return zstandard.ZstdDecompressor().stream_reader(chunk).read(CHUNK_BYTES)
