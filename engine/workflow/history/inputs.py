"""Packing files for the store."""

import polars as pl

from engine.distributed.room import FileOnDisk
from engine.model.input_file import InputFile
from engine.store.originals import pack_beside
from engine.store.packing import CHUNK_BYTES, Packed, pack, pack_stream


def pack_input(file: InputFile, rows: pl.DataFrame | None = None) -> Packed:
    """`rows` are all those of the file's source, where the store is to have them in one block."""
    if isinstance(file, FileOnDisk):
        return pack_stream(file.chunks(CHUNK_BYTES), file.sha256)
    return (None if rows is None else pack_beside(file, rows)) or pack(file.content, file.sha256)
