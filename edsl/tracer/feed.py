"""A kernel's output, given for a material's image or buffer without a line of code."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Feed:
    """A value for an input. It is fixed while tracing, as a value of a Python type is.

    For the input `picture`, the kernel's `steps` is the value `picture.steps` beside this one. So
    it can change without a new trace.
    """

    kernel: Any
    source: str = ""  # what `load_kernel` takes for it
    output: str = ""  # empty for the first
    grid: tuple[int, int] | None = None
    given: tuple[str, ...] = ()  # the arguments that are among the values
    # The others: those of Python types, and further Feeds.
    constants: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def with_constants(self, name: str, values: Mapping[str, Any]) -> Feed:
        """One that needs none of the values."""
        constants = {each: values[f"{name}.{each}"] for each in self.given}
        for each, thing in self.constants.items():
            is_fed = isinstance(thing, Feed)
            constants[each] = thing.with_constants(f"{name}.{each}", values) if is_fed else thing
        return replace(self, given=(), constants=constants)


def make_feed(name: str, feed: Feed, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The values that feed the input of that name. `arguments` are the kernel's own values."""
    constants, rest = feed.kernel.split(arguments)
    given = tuple(sorted(each for each in rest if "." not in each))
    own = {f"{name}.{each}": value for each, value in rest.items()}
    return {name: replace(feed, given=given, constants=constants), **own}


def with_constant_feeds(values: Mapping[str, Any]) -> dict[str, Any]:
    """The same values, with each Feed's arguments inside it."""
    return {
        name: value.with_constants(name, values) if isinstance(value, Feed) else value
        for name, value in values.items()
        if not isinstance(values.get(name.partition(".")[0]), Feed) or "." not in name
    }
