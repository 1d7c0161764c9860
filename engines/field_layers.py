"""The material with which a field's values on the surface are baked into the mask map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..bake.job import Part
from ..bake.shading.computed_inputs import arguments_of
from ..edsl.calls.material import Material
from ..edsl.fields.field import Field
from ..edsl.live.interface import FieldSample
from ..edsl.tracer.body import active
from ..edsl.tracer.inputs import bind
from ..edsl.types.pbr import PBR
from ..edsl.types.surface import Surface


def showing_field(parts: Sequence[Part], sample: FieldSample, axis: int) -> list[Part]:
    """The parts of one material, with one number of the field as their height.

    They keep that material's kernels, which a bake runs for each object.
    """
    program = parts[0].material.program_for(parts[0].values)
    runs, kind = program.computed, Field.__class_getitem__(sample.element)

    def one_field(s: Surface) -> PBR:
        active().trace.computed[:] = runs
        place = getattr(s, sample.place)
        found = bind(sample.name, kind).sample(place, sample.filter, sample.wrap)
        return PBR(height=found[axis] if sample.width > 1 else found)

    shown, needed = Material(one_field, parts[0].material.name), arguments_of(program)
    defaults = {each.name: each.default for each in program.parameters}

    def values(part: Part) -> dict[str, Any]:
        every = {**defaults, **part.values}
        return {name: x for name, x in every.items() if name in needed or name == sample.name}

    return [replace(each, material=shown, values=values(each)) for each in parts]
