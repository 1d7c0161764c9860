"""A Feed while tracing: its runs are noted, and an image gets the type that its reader declares."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ..errors import TypeMismatch
from ..lib.generators import grey
from ..program import Given
from ..tracer import inputs
from ..tracer.feed import Feed
from ..types.basic_types import Vec4
from ..types.buffers import split_annotation
from ..types.images import Image, OutputImage
from ..types.packing import element_of
from .computed import note_run, readable
from .kernel import KernelSource, output_slots
from .shader import Shader
from .threads import thread_position


def bind_feed(feed: Feed, name: str, annotation: Any) -> Any:
    """What stands for the input of that name and type."""
    return inputs.bind(*_noted(feed, name, annotation))


def output_of(feed: Feed) -> Any:
    """The slot of the output that it gives."""
    slots = {slot.name: slot for slot in output_slots(feed.kernel)}
    if not slots:
        raise TypeMismatch(f"{feed.kernel.name} has no Output and no OutputImage")
    if feed.output and feed.output not in slots:
        names = ", ".join(slots)
        raise TypeMismatch(f"{feed.kernel.name} has no output '{feed.output}': it has {names}")
    return slots[feed.output or next(iter(slots))]


def _noted(feed: Feed, name: str, annotation: Any) -> tuple[str, Any]:
    """The binding's name and annotation. Nothing is bound for what only another kernel reads."""
    kinds = {slot.name: slot.annotation for slot in feed.kernel.slots}
    arguments: dict[str, Any] = {each: Given(f"{name}.{each}") for each in feed.given}
    for each, thing in feed.constants.items():
        is_fed = isinstance(thing, Feed)
        arguments[each] = (
            Given(_noted(thing, f"{name}.{each}", kinds[each])[0]) if is_fed else thing
        )
    output = output_of(feed)
    binding = note_run(feed.kernel, arguments, feed.grid)[output.name]
    found = readable(output.annotation)
    (origin, element), (wanted, needed) = split_annotation(found), split_annotation(annotation)
    if origin is wanted is Image:
        needed = Vec4 if needed in (None, Any) else needed
        if needed == element:
            return binding, found
        if _has_floats(element) and _has_floats(needed):
            return _converted(Given(binding), element, needed)
    elif issubclass(origin, wanted) and needed in (None, Any, element):
        return binding, found
    raise TypeMismatch(
        f"{name.rpartition(':')[2]} takes {_title(wanted, needed)}, and {output.name} of "
        f"{feed.kernel.name} is {_title(origin, element)}"
    )


def as_image(image: Any, element: Any = Vec4) -> Any:
    """A computed image with other texels. A number becomes a grey, and a colour its luminance."""
    if image._element == element:
        return image
    if not (_has_floats(image._element) and _has_floats(element)):
        raise TypeMismatch("as_image() converts between images of Floats, vectors and colours")
    return inputs.bind(*_converted(image, image._element, element))


def _converted(image: Any, old: Any, new: Any) -> tuple[str, Any]:
    kind: Any = Image
    return note_run(_converter(old, new), {"old": image}, None)["new"], kind[new]


def _title(origin: Any, element: Any) -> str:
    is_open = element in (None, Any)
    return str(origin.__name__ + ("" if is_open else f"[{element_of(element)[1].name}]"))


def _has_floats(element: Any) -> bool:
    kind = element_of(element)[0]
    return getattr(kind, "_storage", "") == "f32" and len(kind._layout.shape) < 2


@lru_cache(maxsize=64)
def _converter(source: Any, target: Any) -> KernelSource:
    """As an image's sockets convert: a number is a grey, and a missing alpha is 1."""
    have, kind = element_of(source)[0]._size, element_of(target)[0]

    def convert_image(sh: Shader, old: Any, new: Any) -> None:
        sh.at = thread_position().xy
        sh.texel = old[sh.at]
        parts = [sh.texel] * 3 if have == 1 else list(sh.texel)
        parts += [0.0, 1.0][len(parts) - 2 :]
        new[sh.at] = grey(Vec4(*parts)) if kind._size == 1 < have else kind(*parts[: kind._size])

    convert_image.__annotations__ |= {"old": Image[source], "new": OutputImage[target]}
    return KernelSource(convert_image)
