"""What a live material reads of its mesh: the Surface, attributes, masks and fields, as inputs.

There is no triangle to interpolate, so `Surface.weights` counts the pixels that a Surface has been
moved by, and an input follows it along its own derivatives.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from ..calls.intrinsics import clamp, dot, length, log2, max, mix, normalize, saturate, select
from ..calls.shader import Shader
from ..errors import TypeMismatch
from ..lib import probes
from ..masks import BEVEL, CURVATURE, THICKNESS, Mask
from ..tracer.body import active
from ..tracer.primitives import primitive
from ..types.basic_types import Bool, Float, Vec2, Vec3, Vec4
from ..types.matrices import Mat3
from ..types.surface import Step, Surface
from .interface import ATTRIBUTE, FIELD, MASK, FieldSample

if TYPE_CHECKING:
    from .supply import Supply

SURFACE_INPUTS: Mapping[str, Any] = {
    "uv": Vec2,
    "position": Vec3,
    "normal": Vec3,
    "world_position": Vec3,
    "world_normal": Vec3,
    "generated": Vec3,
    "tangent": Vec3,
    "bitangent": Vec3,
}
_NORMALS = ("normal", "world_normal")
# A step is lengthened to this share of the coordinates, so that rounding does not swamp a slope.
_SHORTEST_STEP = 2.0**-14
_LONGEST_STEP = 4.0  # pixels


def across_pixels(value: Any) -> tuple[Any, Any]:
    """The hardware's derivatives, which are only defined outside branches and loops."""
    return primitive("dx", type(value), value), primitive("dy", type(value), value)


class MeshInputs:
    """Notes what a material reads, and then builds the Surface that has it."""

    def __init__(self, supply: Supply) -> None:
        self._supply = supply
        self.has_tangents = False
        self._read: set[str] = set()
        self._reads: set[str] | None = None
        self._varying: dict[Hashable, tuple[Any, str, str, str]] = {}

    @property
    def is_in_material(self) -> bool:
        return self._reads is not None

    def watch(self, is_on: bool) -> None:
        self._reads = self._supply.target.trace.reads if is_on else None

    def reading(self, field: str) -> None:
        body = active()
        # Derivatives and probes only hand on whatever a Surface has.
        if (
            body.trace.reads is not self._reads
            or body.code is probes.probed.signature.python.__code__
        ):
            return
        if field in ("weights", "step weights", "triangle"):
            raise body.target.unsupported(
                "a point's place in its triangle, as the Wireframe node, s.weights and s.triangle "
                "give it: bake this"
            )
        self._read.add(field)

    def _moved(self, key: Hashable, surface: Any) -> Any:
        kind, *names = self._varying[key]
        value, along_x, along_y = (self._supply.in_context(kind, name) for name in names)
        pixels = surface._passed_on("weights")
        return value + along_x * pixels.x + along_y * pixels.y

    def _declare(self, key: Hashable, wish: str, kind: Any, *about: str, **more: Any) -> None:
        if key not in self._varying:
            name = self._supply.feed(wish, kind, *about, **more)
            along_x, along_y = (self._supply.claim(f"{name}_{d}", kind) for d in ("dx", "dy"))
            self._varying[key] = kind, name, along_x, along_y

    def attribute(self, name: str, surface: Any) -> tuple[Any, Any]:
        """Its value, and whether the mesh has it."""
        self._check_place(f"the attribute {name!r}")
        if name not in self._supply.options.absent_attributes:
            self._declare(name, f"attribute_{name}", Vec4, ATTRIBUTE, name)
            return self._moved(name, surface), Bool(True)
        if name in active().trace.required_attributes:
            raise TypeMismatch(
                f"the mesh lacks the attribute {name!r}: add it, or give s.attribute(...) a default"
            )
        return Vec4(), Bool(False)

    def _check_place(self, what: str) -> None:
        if not self.is_in_material:
            target = self._supply.target
            raise target.unsupported(f"{what} here: call the material through stages.shade()")

    def field(self, sample: FieldSample, kind: Any, surface: Any) -> Any:
        """A field's value at the surface."""
        self._check_place("a field")
        self._declare(sample, FIELD, kind, FIELD, sample.name, sample=sample)
        return active().settle(self._moved(sample, surface), FIELD)

    def mask(self, mask: Mask, surface: Any, distance: Any, samples: Any) -> Any:
        """The `Masks` of a live shader."""
        self._check_place(f"the mask {mask.name}")
        baked: Sequence[Any] = sorted(self._supply.options.mask_distances.get(mask, ()))
        if distance._literal is not None and not baked:
            baked = [distance._literal]
        if distance._literal is not None and distance._literal <= 0:
            baked = []
        if baked:
            found = self._between(mask, surface, active().settle(distance, "reach"), baked)
        elif distance._literal is None:
            found = self._baked(mask, surface, None)
        else:
            found = Vec3() if mask.name == BEVEL else Float(0)
        if mask.name == BEVEL:
            is_known = (distance > 0) & (dot(found, found) > 0)
            return select(is_known, normalize(found), surface.world_normal)
        if mask.name == CURVATURE:
            return select(distance > 0, found, 0.0)
        if mask.name == THICKNESS:
            return clamp(found, 0.0, max(distance, 0.0))
        return select(distance > 0, saturate(found), 1.0)

    def _baked(self, mask: Mask, surface: Any, distance: float | None) -> Any:
        wish = mask.name + "_inside" * (mask.inside and mask.name != THICKNESS)
        kind = Vec3 if mask.name == BEVEL else Float
        self._declare((mask, distance), wish, kind, MASK, mask.name, mask=mask, distance=distance)
        return active().settle(self._moved((mask, distance), surface), wish)

    def _between(self, mask: Mask, surface: Any, distance: Any, baked: Sequence[float]) -> Any:
        def at(rung: float) -> Any:
            value = self._baked(mask, surface, rung)
            return value * (distance / rung) if mask.name == THICKNESS else value

        found = at(baked[0])
        for low, high in pairwise(baked):
            found = mix(found, at(high), saturate(log2(distance / low) / math.log2(high / low)))
        return found

    def surface_inputs(self) -> list[str]:
        """Those of SURFACE_INPUTS that are needed."""
        names = {field.removeprefix("step ") for field in self._read}
        if self._has_steps:
            names.add("world_position")
        if "tangent_frame" in names:
            names |= {"tangent", "bitangent", "world_normal"}
        return [name for name in SURFACE_INPUTS if name in names]

    @property
    def _has_steps(self) -> bool:
        return self.has_tangents or bool(self._read & {"step_x", "step_y", "texel_size"})

    def fill_context(self, context: str, given: Mapping[str, Any]) -> None:
        """Store the derivatives of the inputs, which are given by name."""
        body = active()
        for kind, name, *slopes in self._varying.values():
            changes = across_pixels(given[name]) if self._has_steps else [kind._zero()] * 2
            for slope, change in zip(slopes, changes, strict=True):
                body.statement(f"{context}.{slope} = {body.use(change)[0]};")

    def surface(self, given: Mapping[str, Any]) -> Surface:
        """From the `surface_inputs`."""
        body = active()
        fields = {name: given[name] for name in Step._fields if name in given}
        for name in filter(fields.__contains__, _NORMALS):
            fields[name] = body.settle(normalize(given[name]), f"unit_{name}")
        more: dict[str, Any] = {}
        if "tangent" in given:
            more["tangent_frame"] = Mat3(
                *(given[n] for n in ("tangent", "bitangent", "world_normal"))
            )
        if self._has_steps:
            more |= self._steps(Shader(body), fields)
        return Surface(**fields, **more)

    def _steps(self, sh: Shader, fields: Mapping[str, Any]) -> dict[str, Any]:
        body, changes = active(), {}
        for name, value in fields.items():
            pair = zip(across_pixels(value), "xy", strict=True)
            changes[name] = [body.settle(change, f"{name}_d{axis}") for change, axis in pair]
        sh.pixels = Float(self._supply.options.slope_step)
        for name in ("position", "world_position"):
            if name in fields:
                shortest = _SHORTEST_STEP * length(fields[name])
                wanted = max(shortest / length(change) for change in changes[name])
                sh.pixels = clamp(wanted, sh.pixels, _LONGEST_STEP)
        steps = {
            step: Step(
                **{name: pair[axis] * sh.pixels for name, pair in changes.items()},
                weights=Vec2(1 - axis, axis) * sh.pixels,
            )
            for axis, step in enumerate(("step_x", "step_y"))
        }
        return steps | {"texel_size": sum(map(length, changes["world_position"])) / 2}
