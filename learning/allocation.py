"""How the C library hands out the memory of a network's activations."""

import ctypes
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
#: The most to which glibc would raise its own threshold, as it saw large blocks freed.
_LARGEST_REUSED_BYTES = 32 * 2**20


@cache
def reuse_freed_memory() -> None:
    """Otherwise each pass of a model maps its activations afresh, in a third of its time."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED_BYTES)
        mallopt(_M_TRIM_THRESHOLD, 2 * _LARGEST_REUSED_BYTES)
