"""Compressing blobs."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import zstandard

CHUNK_BYTES = 4 * 2**20
ZSTD_LEVEL = 1
# A table of text repeats itself only nearby, and a hash table this small stays in the processor's cache.
_ZSTD = zstandard.ZstdCompressionParameters.from_level(ZSTD_LEVEL, hash_log=12)


@dataclass(frozen=True)
class Packed:
    """A blob ready to be written. Packing is the slow part, and needs no transaction."""

    sha256: str
    compressed: bool
    chunks: Iterable[bytes] = field(repr=False)
    made_from: dict[str, Any] | None = None  # See `originals.py`.


def pack(content: bytes, sha256: str | None = None, *, compress: bool = True) -> Packed:
    view = memoryview(content)
    chunks = [view[start : start + CHUNK_BYTES] for start in range(0, len(view), CHUNK_BYTES)]
    stored = map(_compressor().compress if compress else bytes, chunks)
    return Packed(sha256 or hashlib.sha256(content).hexdigest(), compress, tuple(stored))


def pack_stream(chunks: Iterable[bytes], sha256: str) -> Packed:
    """For a blob too large to hold. It is compressed as it is written, and can be written once."""
    return Packed(sha256, True, map(_compressor().compress, chunks))


def _compressor() -> zstandard.ZstdCompressor:
    return zstandard.ZstdCompressor(compression_params=_ZSTD)
