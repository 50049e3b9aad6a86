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
    tx.put(
        Blob(sha256=packed.sha256, compressed=packed.compressed, lasting=lasting, made_from=packed.made_from)
    )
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
    try:
        for chunk in _unpacked(tx, blob, name):
            found.update(chunk)
            yield chunk
    except (zstandard.ZstdError, TypeError, ValueError, LookupError):
        raise damaged from None
    if found.hexdigest() != sha256:
        raise damaged


def has_blob(tx: Transaction, sha256: str) -> bool:
    """Whether it is stored for good."""
    return bool((blob := _blob(tx, sha256)) and blob.lasting)


def _unpacked(tx: Transaction, blob: Blob, name: str) -> Iterator[bytes]:
    chunks = _stored_chunks(tx, blob)
    if not blob.made_from:
        return map(_decompressed, chunks) if blob.compressed else chunks
    from engine.store.originals import rebuilt

    table = get_blob(tx, blob.made_from["table"], f"table of rows behind the {name}")
    return rebuilt(b"".join(chunks), blob.made_from, table)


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
