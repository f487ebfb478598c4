"""Keeps a service's memory small, and its collections short."""

import ctypes
import gc
import platform

M_ARENA_MAX = -8  # from glibc's malloc.h


def use_one_heap() -> None:
    """glibc gives threads heaps of their own, whose gaps add half to a camera's memory. Call it before any start."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def spare_what_is_loaded() -> None:
    """Or each full collection would stall every stream, to walk modules and models that are never freed."""
    gc.collect()
    gc.freeze()
