"""Keeps glibc from holding on to the memory of a busy moment. Other C libraries are left alone."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def share() -> None:
    """Have all threads use one heap, so that what one frees the others can use."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def trim() -> None:
    """Give free pages back to the system."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
