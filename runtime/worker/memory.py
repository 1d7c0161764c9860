"""Memory that host and worker both see.

A segment has no name in any file system, so it ends with the last process that maps it, however
that process ends. This is why `multiprocessing.shared_memory` is not used.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import sys
import tempfile
from typing import IO


def nameless_file() -> IO[bytes]:
    """A file that leaves nothing behind. Where possible it needs no disk, nor room in /dev/shm."""
    if sys.platform == "linux" and hasattr(os, "memfd_create"):
        return open(os.memfd_create("shadeloom"), "w+b", buffering=0)
    return tempfile.TemporaryFile(buffering=0)


class Segment:
    """A mapping, found by a file descriptor, or on Windows by a tag."""

    def __init__(self, size: int, handle: int | str) -> None:
        if sys.platform == "win32":
            self.memory = mmap.mmap(-1, size, tagname=str(handle))
        else:
            self.memory = mmap.mmap(int(handle), size)
        self.size = size
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
