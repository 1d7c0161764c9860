"""KHR_animation_pointer names what it animates by number, within a text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..document import declare, undeclare
from ..schema import Json

POINTER = "KHR_animation_pointer"
_NUMBERED = re.compile(r"/(nodes|meshes|materials)/(\d{1,9})(/.*)")


def pointer_of(channel: Json) -> str | None:
    extensions = channel["target"].get("extensions")
    body = extensions.get(POINTER) if isinstance(extensions, dict) else None
    pointer = body.get("pointer") if isinstance(body, dict) else None
    return pointer if isinstance(pointer, str) else None


def channels_of(root: Json) -> list[Json]:
    return [channel for each in root.get("animations", ()) for channel in each["channels"]]


def drop_channels(root: Json, lost: list[Json]) -> None:
    """With the samplers and the animations that are then left over."""
    if not (gone := set(map(id, lost))):
        return
    for animation in root["animations"]:
        kept = animation["channels"] = [x for x in animation["channels"] if id(x) not in gone]
        samplers = {old: new for new, old in enumerate(sorted({x["sampler"] for x in kept}))}
        animation["samplers"] = [animation["samplers"][old] for old in samplers]
        for channel in kept:
            channel["sampler"] = samplers[channel["sampler"]]
    if playing := [each for each in root.pop("animations") if each["channels"]]:
        root["animations"] = playing


@contextmanager
def following(root: Json) -> Iterator[dict[int, list[str]]]:
    """Within this, lists may be renumbered. Gives what is animated of each item, by its `id`."""
    held: list[tuple[Json, str, Any, str]] = []
    animated: dict[int, list[str]] = {}
    for channel in channels_of(root):
        found = _NUMBERED.fullmatch(pointer_of(channel) or "")
        if found and int(found[2]) < len(items := root.get(found[1], ())):
            held.append((channel, found[1], items[int(found[2])], found[3]))
            animated.setdefault(id(held[-1][2]), []).append(found[3])
    undeclare(root, POINTER)
    yield animated
    names = {name for _, name, _, _ in held}
    numbers = {id(item): k for name in names for k, item in enumerate(root.get(name, ()))}
    for channel, name, item, rest in held:
        pointer = f"/{name}/{numbers.get(id(item))}{rest}"
        channel["target"]["extensions"][POINTER]["pointer"] = pointer
    drop_channels(root, [channel for channel, _, item, _ in held if id(item) not in numbers])
    if any(map(pointer_of, channels_of(root))):
        declare(root, POINTER)
