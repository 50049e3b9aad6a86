"""Bytes of any size, stored once for each tenant under their SHA-256."""

import hashlib
from collections.abc import Iterator
from itertools import count
from typing import Any

import zstandard
from sqlmodel import col, delete, insert, select

from engine.errors import TieoutError
from engine.store.packing import CHUNK_BYTES, Packed
from engine.store.tables import Blob, BlobChunk
from engine.store.transaction import Transaction

CHUNKS_AT_ONCE = 8


class DamagedStoreError(TieoutError):
    code = "STORE_DAMAGED"


def put_blob(tx: Transaction, packed: Packed, *, lasting: bool = True) -> None:
    if blob := _blob(tx, packed.sha256):
        blob.lasting |= lasting
        return
    tx.put(Blob(sha256=packed.sha256, compressed=packed.compressed, lasting=lasting))
    for position, chunk in enumerate(packed.chunks):
        values = {"tenant": tx.tenant.name, "sha256": packed.sha256, "position": position, "content": chunk}
        tx.session.connection().execute(insert(BlobChunk), values)


def get_blob(tx: Transaction, sha256: str, name: str) -> bytes:
    """Nothing is handed out unchecked. `name` says what the blob is, should it be damaged."""
    return b"".join(blob_chunks(tx, sha256, name))


def blob_chunks(tx: Transaction, sha256: str, name: str) -> Iterator[bytes]:
    """For a blob too large to hold. Damage shows at the end, so nothing may be relied on before that."""
    blob, found = _blob(tx, sha256), hashlib.sha256()
    if blob is None:
        raise DamagedStoreError(f"The {name} is missing from the store.")
    damaged = DamagedStoreError(f"The {name} has changed since it was stored.")
    for stored in _stored_chunks(tx, blob):
        try:
            found.update(chunk := _decompressed(stored) if blob.compressed else stored)
        except (zstandard.ZstdError, TypeError):
            raise damaged from None
        yield chunk
    if found.hexdigest() != sha256:
        raise damaged


def _stored_chunks(tx: Transaction, blob: Blob) -> Iterator[bytes]:
    query = select(BlobChunk.content).where(*_chunks_of(blob)).order_by(col(BlobChunk.position))
    for first in count(0, CHUNKS_AT_ONCE):
        later = query.where(BlobChunk.position >= first) if first else query
        yield from (chunks := tx.session.exec(later.limit(CHUNKS_AT_ONCE)).all())
        if len(chunks) < CHUNKS_AT_ONCE:
            return


def drop_blob(tx: Transaction, sha256: str) -> None:
    """One that a record rests on stays."""
    if (blob := _blob(tx, sha256)) and not blob.lasting:
        tx.session.exec(delete(BlobChunk).where(*_chunks_of(blob)))
        tx.session.delete(blob)


def _blob(tx: Transaction, sha256: str) -> Blob | None:
    return tx.session.exec(tx.select(Blob, Blob.sha256 == sha256)).first()


def _chunks_of(blob: Blob) -> tuple[Any, ...]:
    return BlobChunk.tenant == blob.tenant, BlobChunk.sha256 == blob.sha256


def _decompressed(chunk: bytes) -> bytes:
    return zstandard.ZstdDecompressor().stream_reader(chunk).read(CHUNK_BYTES)
