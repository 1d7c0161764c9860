"""Kernels that feed a material, as the sidebar stores them: on a control, a layer or a mask."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...edsl.errors import ShadeloomError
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


def read(source: Any, name: str) -> dict[str, Any]:
    """The values that give the input of that name a stored kernel's output."""
    from ...edsl.tracer.feed import Feed, make_feed
    from . import assigned

    kernel, side = assigned.load(source), source.size
    feed = Feed(kernel, assigned.spec_of(source), source.output, (side, side) if side else None)
    return make_feed(name, feed, controls.values(source, kernel))


def store(holder: Any, name: str, values: Mapping[str, Any]) -> None:
    """The reverse, from values that hold datablocks in place of arrays."""
    from . import assigned

    feed, source = values[name], holder.kernel
    if feed.grid and feed.grid[0] != feed.grid[1]:
        raise ShadeloomError(f"a stored kernel makes a square image: give {name}.grid one number")
    assigned.assign(source, feed.source)
    assigned.refresh(source)
    source.output, source.size = feed.output, feed.grid[0] if feed.grid else 0
    own = {key[len(name) + 1 :]: x for key, x in values.items() if key.startswith(f"{name}.")}
    controls.assign(source, {**feed.constants, **own})
    if hasattr(holder, "uses_kernel"):
        holder.uses_kernel = True


def copy(holder: Any, target: Any) -> None:
    """It allows nothing."""
    from . import assigned

    if hasattr(holder, "kernel") and holder.is_property_set("kernel"):
        assigned.copy(holder.kernel, target.kernel)
        target.kernel.output, target.kernel.size = holder.kernel.output, holder.kernel.size
    if getattr(holder, "uses_kernel", False) != getattr(target, "uses_kernel", False):
        target.uses_kernel = holder.uses_kernel
