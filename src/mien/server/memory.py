"""Giving the memory of a huge picture back to the system."""

import ctypes
import sys


def release_freed_memory() -> None:
    """Once Pillow has freed it, glibc may keep it for good. Other C libraries lack this call."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(ctypes.c_size_t(0))
