"""Whether the C library keeps the memory that this process frees. Only glibc can be told."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -3, -4, -8
_USUAL_MMAP_MAX, _LARGE = 65536, 2**23
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """Otherwise every large activation is mapped afresh, and its pages fault in on each pass."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_MAX, 0)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        _GLIBC.mallopt(_M_ARENA_MAX, 1)  # What is kept then serves every thread.


def return_freed_memory() -> None:
    """For work whose large arrays differ in size, and would leave a kept heap full of holes."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_MAX, _USUAL_MMAP_MAX)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _LARGE)
        _GLIBC.malloc_trim(0)
