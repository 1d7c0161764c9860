"""Running a source and its artifact on the same input, and comparing what they write."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...edsl.program import Layout
from ..device import TARGETS, get_device
from ..errors import BadBundle
from ..fields import trials
from ..foreign import EXTENSIONS, NATIVE, SOURCES
from ..graphs.commands import prepare
from ..graphs.graph import run_plan
from ..graphs.plan import GraphPlan, PlannedArray
from ..layouts import host_dtype, to_bytes
from . import handwritten
from .container import MANIFEST, Container
from .entries import entry_names
from .loading import is_code, load_bundle, plan_of
from .reading import Bundle, Trust, refusing

_SHAPES = {1: (1009,), 2: (37, 61)}  # which no workgroup divides


def artifacts_of(path: Path, trust: Trust) -> list[str]:
    """The extensions of the artifacts that a bundle or a hand-written kernel has."""
    if is_code(path):
        found = list(handwritten.siblings(path))
        found = [own] if (own := path.suffix[1:].lower()) in NATIVE else found
    else:
        path = path.parent if path.name == MANIFEST else path
        with refusing(path):
            found = Bundle(path, Container(path), None, trust).extensions()
    return [extension for extension in found if extension in NATIVE]


def verify(path: Path, artifact: str, values: Mapping[str, Any], trust: Trust) -> Iterator[str]:
    """A line for each entry that agrees. Raises at one that does not, or that shows nothing."""
    target = EXTENSIONS[artifact]
    device = get_device(next(backend for backend, each in TARGETS.items() if each == target))
    compiled = load_bundle(path, artifact=artifact, trust=trust)
    source = _source(path, target, trust)
    for entry in entry_names(source):
        plan = plan_of(source, target, entry)
        arguments, before = _arguments(plan, values)
        expected = run_plan(device, plan, arguments)
        found = run_plan(device, plan_of(compiled, target, entry), arguments)
        label, total, changed = f".{artifact} of {entry}", 0, False
        for name, output in expected.items():
            layout = plan.binding(name).layout
            if layout.is_field:
                changed |= trials.check_equal(entry, name, layout, output, found[name])
                total += output.nbytes
                continue
            wanted, given = to_bytes(layout, output), to_bytes(layout, found[name])
            if (wrong := np.flatnonzero(wanted != given)).size:
                shape = output.shape[: plan.binding(name).dimensions]
                index = np.unravel_index(wrong[0] // (4 * layout.words), shape)
                raise BadBundle(
                    f"{entry} differs from its source in {wrong.size:,} of the {wanted.size:,} "
                    f"bytes of {name}: element {', '.join(map(str, index))} is "
                    f"{found[name][index]}, not {output[index]}"
                )
            total += wanted.size
            changed |= not np.array_equal(wanted, to_bytes(layout, before[name]))
        if not changed:
            raise BadBundle(f"{entry} is not verified: the source wrote nothing. Try --set")
        yield f"{label}: {total:,} bytes agree on {device.info.name}"


def _source(path: Path, target: str, trust: Trust) -> Any:
    files = handwritten.siblings(path) if is_code(path) else {}
    if target == "wgsl" and "wgsl" not in files:
        for extension in handwritten.SLANG:
            if extension in files:
                return load_bundle(files[extension])
    return load_bundle(path, artifact=SOURCES[target], trust=trust)


def _arguments(
    plan: GraphPlan, values: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Outputs start random too, which tells an element that is skipped from one that is zeroed."""
    random = np.random.default_rng(0)
    needed = [each for each in plan.parameters if each.default is None]
    given = {each.name: _random(random, each.layout, (), low=1) for each in needed} | dict(values)
    unsized = {each.name: _SHAPES[each.dimensions] for each in plan.bindings if _is_free(each)}
    fields = trials.random_fields(random, plan)
    shapes = prepare(plan, given, unsized | {name: f.shape for name, f in fields.items()}).shapes
    others = [each for each in plan.bindings if not each.layout.is_field]
    arrays = {
        each.name: _random(random, each.layout, shapes[each.name]) for each in others
    } | fields
    return given | arrays, arrays


def _is_free(array: PlannedArray) -> bool:
    if array.layout.is_field:
        return False
    return array.size is None or not any(isinstance(side, tuple) for side in array.size)


def _random(
    random: np.random.Generator, layout: Layout, shape: tuple[int, ...], low: int = 0
) -> NDArray[Any]:
    """Integers are small, since they may be counts and indices."""
    shape, dtype = shape + layout.shape, host_dtype(layout)
    if layout.fields:
        array = np.empty(shape, dtype)
        for name, part in layout.fields:
            array[name] = _random(random, part, shape, low)
        return array
    if dtype.kind == "f":
        return np.asarray(random.uniform(low / 4, 1, shape), dtype)
    high = {"bool": 2, "unorm8": 1 << 8, "unorm16": 1 << 16}.get(layout.scalar, 16)
    return np.asarray(random.integers(low, high, shape), dtype)
