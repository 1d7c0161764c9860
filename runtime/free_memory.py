"""How much more memory this process can have.

Linux grants any request and kills a process later, which may be Blender. So large needs are
compared with this first.
"""

from __future__ import annotations

import ctypes
import math
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from .errors import OutOfMemory

_LEAST_CHECKED = 1 << 28  # asking takes longer than a small request does
# For each version of control groups: its line in /proc, its folder, its limit, what it must keep.
_GROUPS = (
    (r"^0::/(.*)", "sys/fs/cgroup", "memory.max", ("anon", "shmem")),
    (
        r":memory:/(.*)",
        "sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        ("total_rss", "total_shmem"),
    ),
)


def require_memory(size: int, what: str) -> None:
    """Refuses work that needs `size` more bytes than there are."""
    if size >= _LEAST_CHECKED and size > (free := free_bytes()):
        raise OutOfMemory(
            f"There is not enough memory for {what}: it takes {size / 2**30:.1f} GiB, and "
            f"{max(free, 0) / 2**30:.1f} GiB are free. Use a smaller size, or close other programs"
        )


def free_bytes(root: Path = Path("/")) -> float:
    """Swap and caches that can be dropped count as free. Infinite where the system does not say."""
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX, which begins with its own size
        return status[4] if ctypes.windll.kernel32.GlobalMemoryStatusEx(status) else math.inf
    if sys.platform != "linux":  # macOS compresses and swaps on demand
        return 2 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min(_free_by_each_linux_limit(root), default=math.inf)


def _free_by_each_linux_limit(root: Path) -> Iterator[int]:
    system = _numbers(root / "proc/meminfo")
    swap = system.get("SwapFree", 0) * 1024
    if "MemAvailable" in system:
        yield system["MemAvailable"] * 1024 + swap
    if limit := re.search(r"Max address space +(\d+)", _text(root / "proc/self/limits")):
        yield int(limit[1]) - _numbers(root / "proc/self/status").get("VmSize", 0) * 1024
    for line, top, name, kept in _GROUPS:
        own = re.search(line, _text(root / "proc/self/cgroup"), re.MULTILINE)
        for group in (Path(own[1]), *Path(own[1]).parents) if own else ():
            if (most := _text(root / top / group / name).strip()).isdecimal():
                used = _numbers(root / top / group / "memory.stat")
                yield int(most) - sum(used.get(key, 0) for key in kept) + swap


def _numbers(path: Path) -> dict[str, int]:
    return {key: int(n) for key, n in re.findall(r"^(\w+):?\s+(\d+)", _text(path), re.MULTILINE)}


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
