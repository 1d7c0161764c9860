"""Types, parameters and bindings as a manifest holds them, in both directions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from ...edsl.program import Binding, Layout, Parameter
from ...edsl.types.rebuilding import kind_of
from ..convert import convert
from ..errors import BadBundle

Record = Mapping[str, Any]
T = TypeVar("T")

_PACKED = ("f16", "unorm8", "unorm16")


def type_record(layout: Layout) -> dict[str, Any]:
    """With the offsets and sizes that follow from the layout, for hosts."""
    record: dict[str, Any] = {"name": layout.name, "bytes": 4 * layout.words}
    record["shape"] = list(layout.shape)
    if not layout.fields:
        return record | {"scalar": layout.scalar}
    fields, offset = [], 0
    for name, part in layout.fields:
        fields.append({"name": name, "offset": offset, "type": type_record(part)})
        offset += 4 * part.words
    return record | {"fields": fields}


def read_type(record: Record) -> Layout:
    """The reverse, for a type that the language can have."""
    fields = by_name("field", record.get("fields", ()), lambda field: read_type(field["type"]))
    shape = tuple(record["shape"])
    layout = Layout(record["name"], record.get("scalar", ""), shape, tuple(fields.items()))
    is_sound = bool(fields) != bool(layout.scalar) and all(map(is_python_name, fields))
    if not is_sound or type_record(layout) != record:
        raise BadBundle(f"the type {layout.name} does not add up")
    if any(part.scalar in _PACKED for part in fields.values()):
        raise BadBundle(f"the type {layout.name} has a packed field")
    kind_of(layout)
    return layout


def is_python_name(name: str) -> bool:
    """Whether a field or a parameter can be called so, without hiding Python's own."""
    return name.isidentifier() and not (name.startswith("__") and name.endswith("__"))


def parameter_record(parameter: Parameter) -> dict[str, Any]:
    """What it lacks is left out."""
    record: dict[str, Any] = {"name": parameter.name, "type": type_record(parameter.layout)}
    if parameter.default is not None:
        record["default"] = parameter.default
    for key, limit in (("min", parameter.min), ("max", parameter.max)):
        if limit is not None and abs(limit) < 1e300:
            record[key] = limit if type(limit) is int else float(limit)
    if parameter.description:
        record["description"] = parameter.description
    if parameter.offsets:
        record["offsets"] = [4 * offset for offset in parameter.offsets]
    return record


def read_parameter(record: Record) -> Parameter:
    """The reverse."""
    name, layout, default = record["name"], read_type(record["type"]), record.get("default")
    if layout.scalar in _PACKED:
        raise BadBundle(f"the parameter {name} cannot be {layout.name}")
    if default is not None:
        default = plain_value(f"the default of {name}", layout, default)
    offsets = tuple(offset // 4 for offset in record.get("offsets", ()))
    control = record.get("min"), record.get("max"), record.get("description", "")
    return Parameter(name, layout, default, *control, offsets=offsets)


def plain_value(name: str, layout: Layout, value: object) -> Any:
    """A checked value, in the form of `Parameter.default`."""
    return _plain(layout, convert(name, layout, value, 0))


def _plain(layout: Layout, array: Any) -> Any:
    if array.ndim:
        return tuple(_plain(layout, item) for item in array)
    if layout.fields:
        return {name: _plain(part, array[name]) for name, part in layout.fields}
    return array.item()


def binding_record(binding: Binding, store: Callable[[bytes], str]) -> dict[str, Any]:
    """`store` puts a table in a file, and gives its path."""
    record = {
        "name": binding.name,
        "type": type_record(binding.layout),
        "dimensions": binding.dimensions,
        "writable": binding.writable,
        "size_offset": 4 * binding.size_offset,
    }
    return record if binding.data is None else record | {"file": store(binding.data)}


def read_binding(record: Record, fetch: Callable[[str], bytes]) -> Binding:
    """The reverse."""
    layout, data = read_type(record["type"]), fetch(record["file"]) if "file" in record else None
    name, writable, dimensions = record["name"], record["writable"], record["dimensions"]
    if data is not None and (writable or dimensions != 1 or len(data) % (4 * layout.words)):
        raise BadBundle(f"{record['file']} is not a table of {layout.name}")
    return Binding(name, layout, writable, dimensions, record["size_offset"] // 4, data)


def read_signature(
    record: Record, fetch: Callable[[str], bytes], words: int
) -> tuple[tuple[Parameter, ...], tuple[Binding, ...]]:
    """A program's parameters and bindings, which must each have their own room in the block."""
    parameters = tuple(by_name("parameter", record["parameters"], read_parameter).values())
    found = by_name("binding", record["bindings"], lambda each: read_binding(each, fetch))
    used = [b.size_offset + axis for b in found.values() for axis in range(b.dimensions)]
    for parameter in parameters:
        if len(parameter.offsets) != parameter.layout.words or parameter.name in found:
            raise BadBundle(f"{parameter.name} needs a name of its own, and an offset a scalar")
        used += parameter.offsets
    if len(set(used)) < len(used) or not all(7 <= offset < words for offset in used):
        raise BadBundle("the offsets in a uniform block overlap, or lie outside it")
    return parameters, tuple(found.values())


def by_name(what: str, records: Iterable[Record], read: Callable[[Record], T]) -> dict[str, T]:
    """Each record read, under its name, which no other may have."""
    found: dict[str, T] = {}
    for record in records:
        if record["name"] in found:
            raise BadBundle(f"the {what} {record['name']} is there twice")
        found[record["name"]] = read(record)
    return found
