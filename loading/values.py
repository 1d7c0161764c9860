"""Values as people type them: parameters, colours and sizes."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ..edsl.errors import ShadeloomError
from ..edsl.program import Layout, Parameter
from ..edsl.tracer.folding import INTEGER_RANGES
from ..edsl.types.buffers import is_resource_annotation, split_annotation
from ..edsl.types.images import Image
from ..edsl.types.packing import element_of
from .failures import suggest

_TRUTH = {
    **dict.fromkeys(("true", "on", "yes", "1"), True),
    **dict.fromkeys(("false", "off", "no", "0"), False),
}
_FLOAT_MAX = 3.4028234663852886e38
_HEX_COLOR = re.compile(r"#([0-9a-fA-F]{3}|[0-9a-fA-F]{6})")
_SIDE = r"([0-9]{1,9})\s*(k?)"
_SIZE = re.compile(rf"{_SIDE}(?:\s*[x\u00d7]\s*{_SIDE})?")
_LONGEST_QUOTE = 80
_COLOR_FORMS = "#c83 or #cc8833 (sRGB), or 0.8,0.5,0.2 (linear)"


def image_slots(source: Any) -> dict[str, Any]:
    """The layout of a texel, for each `Image` that a material or a kernel reads."""
    found = {}
    for slot in source.slots:
        if is_resource_annotation(slot.annotation):
            kind, element = split_annotation(slot.annotation)
            if kind is Image:
                found[slot.name] = element_of(element or Image._default_element)[1]
    return found


def parse_assignments(
    parameters: Sequence[Parameter], texts: Iterable[str], images: Collection[str] = ()
) -> dict[str, Any]:
    """The values that texts of the form NAME=VALUE give. The last one for a name wins.

    The value of one of the `images` stays text.
    """
    by_name = {parameter.name: parameter for parameter in parameters}
    values: dict[str, Any] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise ShadeloomError(f"a parameter is set as NAME=VALUE, not as {_quoted(text)}")
        if name not in by_name and name not in images:
            hint = suggest(name, [*by_name, *images], "parameters")
            raise ShadeloomError(f"there is no parameter {_quoted(name)}. {hint}")
        values[name] = value if name in images else parse_value(by_name[name], value)
    return values


def parse_value(parameter: Parameter, text: str) -> Any:
    """A number, a tuple or a dict, as the parameter's type asks, and within its range.

    Vectors are numbers between commas, or one number for all. Structs, matrices and arrays of
    vectors are JSON.
    """
    layout, text = parameter.layout, text.strip()
    if layout.fields or len(layout.shape) > 1:
        try:
            return _convert(parameter, layout, layout.shape, json.loads(text))
        except (ValueError, RecursionError):
            raise _refusal(parameter, f"JSON for a {layout.name}", text) from None
    if not layout.shape:
        return _scalar(parameter, layout.scalar, text)
    items = re.split(r"\s*,\s*|\s+", text.strip("()[] "))
    if layout.name == "Color":
        items = _color(parameter, text, items)
    (count,) = layout.shape
    if len(items) not in (1, count):
        raise _refusal(parameter, f"{count} numbers between commas", text)
    return tuple(_scalar(parameter, layout.scalar, item) for item in items * (count // len(items)))


def parse_size(text: str) -> tuple[int, int]:
    """Width and height, from 2048, 2k or 2048x1024."""
    if found := _SIZE.fullmatch(text.strip().lower()):
        sides = [(found[1], found[2]), (found[3], found[4]) if found[3] else (found[1], found[2])]
        width, height = (int(number) * (1024 if kilo else 1) for number, kilo in sides)
        if width and height:
            return width, height
    raise ShadeloomError(f"a size is written as 2048, 2k or 2048x1024, not as {_quoted(text)}")


def _color(parameter: Parameter, text: str, items: list[str]) -> list[str]:
    """The linear components, still as text."""
    if found := _HEX_COLOR.fullmatch(text):
        digits = found[1] if len(found[1]) == 6 else "".join(2 * digit for digit in found[1])
        return [repr(_to_linear(byte / 255)) for byte in bytes.fromhex(digits)]
    try:
        numbers = [float(item) for item in items]
    except ValueError:
        numbers = []
    if len(numbers) not in (1, 3) or any(number < 0 for number in numbers):
        raise _refusal(parameter, _COLOR_FORMS, text)
    if all(item.isdecimal() for item in items) and max(numbers) > 1:
        raise ShadeloomError(
            f"{parameter.name}={text} may mean bytes or a very bright colour. Write bytes as "
            "#cc8833, and linear values above 1 with a point, as 5.0"
        )
    return items


def _to_linear(encoded: float) -> float:
    return encoded / 12.92 if encoded <= 0.04045 else math.pow((encoded + 0.055) / 1.055, 2.4)


def _scalar(parameter: Parameter, kind: str, text: str) -> float:
    if kind == "bool":
        if text.lower() not in _TRUTH:
            raise _refusal(parameter, "true or false", text)
        return _TRUTH[text.lower()]
    whole = kind in INTEGER_RANGES
    try:
        number = int(text) if whole else float(text)
    except ValueError:
        raise _refusal(parameter, "a whole number" if whole else "a number, as 0.5", text) from None
    low, high = INTEGER_RANGES.get(kind, (-_FLOAT_MAX, _FLOAT_MAX))
    if not low <= number <= high:
        raise _refusal(parameter, f"from {low} to {high}" if whole else "a finite number", text)
    _check_range(parameter, number)
    return number


def _check_range(parameter: Parameter, number: float) -> None:
    low, high = parameter.min, parameter.max
    if (low is None or number >= low) and (high is None or number <= high):
        return
    if low is not None and high is not None:
        allowed = f"from {low:g} to {high:g}"
    else:
        allowed = f"at least {low:g}" if low is not None else f"at most {high:g}"
    raise ShadeloomError(f"{parameter.name} must be {allowed}, not {number}")


def _convert(parameter: Parameter, layout: Layout, shape: tuple[int, ...], data: Any) -> Any:
    """Decoded JSON as nested tuples and dicts. Raises ValueError if it has another form."""
    if shape:
        if not isinstance(data, list) or len(data) != shape[0]:
            raise ValueError
        return tuple(_convert(parameter, layout, shape[1:], item) for item in data)
    if layout.fields:
        if not isinstance(data, dict) or set(data) != {name for name, _ in layout.fields}:
            raise ValueError
        return {name: _convert(parameter, f, f.shape, data[name]) for name, f in layout.fields}
    return _scalar(parameter, layout.scalar, json.dumps(data))


def _refusal(parameter: Parameter, expected: str, text: str) -> ShadeloomError:
    return ShadeloomError(f"{parameter.name} must be {expected}, not {_quoted(text)}")


def _quoted(text: str) -> str:
    """Short and printable, whatever a file or a clipboard held."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:_LONGEST_QUOTE])
    return f"'{shown}{'...' * (len(text) > _LONGEST_QUOTE)}'"
