"""Having a command reuse the memory that it frees."""

import ctypes
import os
import platform

# mallopt's parameters, from malloc.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
LARGEST_REUSED_BYTES = 32 * 2**20  # The most that glibc allows.
KEPT_BYTES = 256 * 2**20


def reuse_freed_memory() -> None:
    """glibc gives each large array back to the system, which then has to clear the next one page by page."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, LARGEST_REUSED_BYTES)
        mallopt(_TRIM_THRESHOLD, KEPT_BYTES)


def reuse_polars_memory() -> None:
    """The same for polars' allocator, if it is yet to be loaded. Only a brief process can afford it."""
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:10000,narenas:1,oversize_threshold:0")
