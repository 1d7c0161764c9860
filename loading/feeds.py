"""Kernels as the values of a material's inputs, as people type them.

picture=kernel:erosion#streams   picture.steps=100   picture.height=kernel:reaction_diffusion
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ..edsl.calls.computed import is_from_scene, is_of_mesh
from ..edsl.calls.feeding import output_of
from ..edsl.calls.kernel import input_slots
from ..edsl.errors import ShadeloomError
from ..edsl.program import Parameter
from ..edsl.tracer.feed import Feed, make_feed
from ..edsl.tracer.signature import Slot
from ..edsl.types.buffers import split_annotation
from .values import parse_size

PREFIX = "kernel:"
GRID = "grid"  # as in `picture.grid=512`. No kernel has an argument of this name.
POINTS = "points"  # a Buffer of this name is given an object's particles, points or instances

_SPEC = re.compile(r"(.*?)(?:#(\w+))?", re.DOTALL)


class FromObject(NamedTuple):
    """A value that is read from the scene whenever its material is."""

    slot: Slot
    binding: str  # `Rock`, or `velocity@Rock`


class Inputs:
    """A material's `parameters` and `slots`, and under dotted names those of its kernels."""

    def __init__(self, source: Any, texts: Mapping[str, Any], load: Callable[[str], Any]) -> None:
        self.name: str = source.name
        self.parameters: list[Parameter] = []
        self.slots: list[Slot] = []  # the inputs that no kernel feeds
        self.feeds: dict[str, Feed] = {}
        self._texts, self._load = texts, load
        self._add(source, "")

    @property
    def arrays(self) -> dict[str, Slot]:
        """The inputs that are no images."""
        return {x.name: x for x in self.slots if split_annotation(x.annotation)[0]._dimensions == 1}

    def is_choice(self, name: str) -> bool:
        """Whether that value names a kernel, or its grid."""
        return name in self.feeds or name.removesuffix(f".{GRID}") in self.feeds

    def fed(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """What a bake takes, from the values of the parameters and of the other inputs."""
        found = {name: value for name, value in values.items() if not self.is_choice(name)}
        for name, feed in reversed(self.feeds.items()):
            own = [key for key in found if key.startswith(f"{name}.")]
            found |= make_feed(name, feed, {key[len(name) + 1 :]: found.pop(key) for key in own})
        return found

    def _add(self, source: Any, prefix: str) -> None:
        own = (each for each in source.parameters if not (prefix and is_from_scene(each)))
        self.parameters += [replace(each, name=prefix + each.name) for each in own]
        for slot in input_slots(source):
            name = prefix + slot.name
            text = self._texts.get(name)
            if isinstance(text, str) and text.startswith(PREFIX):
                feed = parse_feed(text.removeprefix(PREFIX), self._load)
                grid = self._texts.get(f"{name}.{GRID}")
                self.feeds[name] = replace(feed, grid=parse_size(grid) if grid else None)
                self._add(feed.kernel, f"{name}.")
            elif not (prefix and is_of_mesh(slot)):
                self.slots.append(replace(slot, name=name))


def split_output(text: str) -> tuple[str, str]:
    """A kernel's name, and that of the output after a `#`."""
    found = _SPEC.fullmatch(text.strip())
    assert found is not None
    return found[1], found[2] or ""


def parse_feed(text: str, load: Callable[[str], Any]) -> Feed:
    """From `erosion`, or `erosion#streams`."""
    spec, output = split_output(text)
    if not spec:
        raise ShadeloomError(f"name a kernel after '{PREFIX}', as in {PREFIX}reaction_diffusion")
    output_of(feed := Feed(load(spec), spec, output))
    return feed
