"""Kernels that feed a material, as the sidebar stores them: on a control, a layer or a mask."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from . import controls


def feed_of(holder: Any) -> Any:
    """The stored source of the kernel that a control, a layer or a mask reads. None if none."""
    takes_one = holder.kind in ("IMAGE", controls.ARRAY) and getattr(holder, "uses_kernel", False)
    return holder.kernel if takes_one or holder.kind == "KERNEL" else None


def feeds_in(holders: Iterable[Any]) -> Iterator[Any]:
    """With those that feed them in turn."""
    for feed in filter(None, map(feed_of, holders)):
        yield feed
        yield from feeds_in(controls.in_use(feed))
