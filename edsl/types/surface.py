"""The point of a mesh that a material is asked about."""

from __future__ import annotations

from typing import Any

from .. import masks
from ..calls.functions import function
from ..calls.intrinsics import cross, dot, normalize, select
from ..calls.shader import Shader
from ..errors import TypeMismatch
from ..tracer.body import active
from ..tracer.inputs import bind, uniform
from ..tracer.origins import note_reading, reading_of
from ..tracer.trace import TILE
from .basic_types import Bool, Color, Float, Int, Vec2, Vec3, Vec4
from .buffers import Buffer
from .conversion import lift
from .matrices import Mat3
from .structs import Struct
from .value import coerce, describe

# What the host binds for named attributes: a Vec4 for each corner of each triangle, one attribute
# after another in the order of `Program.attributes`.
ATTRIBUTE_VALUES = "surface:attributes"
ATTRIBUTE_STRIDE = "surface:corner count"
# The Floats that a host sets, if a program has them.
TIME, FRAME = "surface:time", "surface:frame"
# The Mat4s of a node material that hold its object's pose.
OBJECT_TO_WORLD, WORLD_TO_OBJECT = POSE_VALUES = "object to world", "world to object"
# Among `Program.reads`, those that change when an object is turned but not when it is moved.
WORLD_DIRECTIONS = frozenset(
    {"world_normal", "tangent_frame", "step world_position", "step world_normal"}
)


def presence_parameter(attribute: str) -> str:
    """The Bool that says whether the mesh has it. A program has one if it can do without."""
    return f"surface:has {attribute}"


class _Recorded(Struct):
    """Reading one of its fields is noted on the program."""

    __slots__ = ()
    _prefix = ""

    def _member(self, index: int) -> Any:
        if self._literal is None:
            body, field = active(), self._prefix + list(self._fields)[index]
            body.trace.reads.add(field)
            body.target.reading(field)
            return note_reading(super()._member(index), self, field)
        return super()._member(index)

    def _passed_on(self, name: str) -> Any:
        """A field that only goes into the same field of another, and so is not read."""
        return super()._member(list(self._fields).index(name))


class Step(_Recorded):
    """How a Surface changes over a small step along the texture."""

    __slots__ = ()
    _prefix = "step "
    uv: Vec2 = Vec2()
    position: Vec3 = Vec3()
    normal: Vec3 = Vec3()
    world_position: Vec3 = Vec3()
    world_normal: Vec3 = Vec3()
    generated: Vec3 = Vec3()
    weights: Vec2 = Vec2()


class Surface(_Recorded):
    """Axes are Blender's, with Z up. `position` and `normal` are in object space."""

    __slots__ = ()
    uv: Vec2 = Vec2()
    position: Vec3 = Vec3()
    normal: Vec3 = Vec3(0, 0, 1)
    world_position: Vec3 = Vec3()
    world_normal: Vec3 = Vec3(0, 0, 1)
    generated: Vec3 = Vec3()  # from 0 to 1 across the object
    # Where the tangent, bitangent and normal of a normal map point in the world. Under scale they
    # are neither of unit length nor at right angles.
    tangent_frame: Mat3 = Mat3()
    triangle: Int = Int()
    weights: Vec2 = Vec2()  # of the triangle's second and third corners
    step_x: Step = Step()
    step_y: Step = Step()
    texel_size: Float = Float()  # the width in the world that a texel covers; 0 where there is none

    @property
    def time(self) -> Float:
        """In seconds. A new time compiles nothing."""
        return Float(uniform(TIME, Float, 0.0))

    @property
    def frame(self) -> Float:
        """The number of the frame, which may have a fraction."""
        return Float(uniform(FRAME, Float, 0.0))

    def attribute(self, name: str, kind: Any = Float, default: Any = None) -> Any:
        """A named attribute, UV map or colour attribute, as Float, Vec2, Vec3, Color or Vec4.

        Without a `default`, it is an error to bake a mesh that lacks it. A vector read as a Float
        gives the mean of its first three components.
        """
        if not isinstance(name, str) or kind not in (Float, Vec2, Vec3, Color, Vec4):
            given = f"{describe(name)} and {describe(kind)}"
            raise TypeMismatch(f"attribute() takes a name and a type of Floats, not {given}")
        body = active()
        if tile := body.trace.once.get(TILE):
            own = tile.attribute(self, name, kind, default)
            return coerce(default, kind, "default") if own is None else _as_kind(own, kind)
        if name not in body.trace.attributes:
            body.trace.attributes.append(name)
        if default is None:
            body.trace.required_attributes.add(name)
        found = body.target.attribute(name, self)
        if found is None:
            slot = body.trace.attributes.index(name)
            present = None if default is None else uniform(presence_parameter(name), Bool, True)
            found = interpolate_attribute(slot, self.triangle, self.weights), present
        value, present = _as_kind(found[0], kind), found[1]
        return (
            value if default is None else select(present, value, coerce(default, kind, "default"))
        )

    def ambient_occlusion(
        self, distance: Any = 1.0, samples: Any = 64, inside: Any = False, only_local: Any = False
    ) -> Float:
        """The share of even light that arrives: 1 in the open, and 0 where all is hidden.

        Whatever is beyond `distance` hides nothing. `inside` looks into the object instead, which
        is dark at its edges and thin parts. `only_local` leaves other objects out.
        """
        flags = {"inside": inside, "only_local": only_local}
        for name, flag in flags.items():
            if (checked := coerce(flag, Bool, name))._literal is None:
                yes, no = (
                    self.ambient_occlusion(distance, samples, **flags | {name: choice})
                    for choice in (True, False)
                )
                return Float(select(checked, yes, no))
            flags[name] = bool(checked.plain())
        return Float(self._mask(masks.Mask(masks.OCCLUSION, **flags), distance, samples))

    def thickness(self, distance: Any = 1.0, samples: Any = 16) -> Float:
        """How far it is through the object, in scene units, and `distance` at most.

        It is the mean depth that rays reach within 20 degrees of straight in.
        """
        return Float(self._mask(masks.Mask(masks.THICKNESS, inside=True), distance, samples))

    @property
    def curvature(self) -> Float:
        """`curvature_at` a radius of 0.05, where a cube's edge gives about 16."""
        return self.curvature_at(0.05)

    def curvature_at(self, radius: Any) -> Float:
        """Mean curvature within a radius: 1 / R on a ball, 0 if flat, and negative in hollows.

        A hard edge is spread over the radius, so a right angle peaks at 0.8 / radius.
        """
        return Float(self._mask(masks.Mask(masks.CURVATURE), radius, 1))

    def bevel_normal(self, radius: Any = 0.05) -> Vec3:
        """The world normal as if edges were rounded. `to_tangent` makes it a `PBR.normal`."""
        return Vec3(self._mask(masks.Mask(masks.BEVEL), radius, 1))

    def _mask(self, mask: masks.Mask, distance: Any, samples: Any) -> Any:
        distance = coerce(distance, Float, f"the distance of {mask.name}")
        return masks.ask(mask, self, distance, coerce(samples, Int, "samples"))

    def stepped(self, step: Step) -> Surface:
        """The surface a step away, for `step_x` or `step_y`: what slopes are measured with."""
        moved, follower = stepped(self, step), active().follower
        moved = follower.stepped(moved, step) if follower else moved
        is_own = (read := reading_of(step)) is not None and read.surface is self
        return note_reading(moved, self) if is_own else moved

    def to_world(self, tangent_normal: Any) -> Vec3:
        """A normal in tangent space, as `PBR.normal` is, in world space."""
        return Vec3(normalize(lift(tangent_normal, "to_world()") @ self.tangent_frame))

    def to_tangent(self, world_normal: Any) -> Vec3:
        """A normal in world space, in the tangent space of `PBR.normal`."""
        return to_tangent(self.tangent_frame, world_normal)

    def bumped(self, world_normal: Any, rise_x: Any, rise_y: Any) -> Vec3:
        """A world normal, tilted by how far a height rises over `step_x` and over `step_y`."""
        along = self.step_x.world_position, self.step_y.world_position
        return bumped(world_normal, *along, rise_x, rise_y)


def _as_kind(value: Any, kind: Any) -> Any:
    if kind is not Float:
        return kind(getattr(value, "xyzw"[: kind._size]))
    is_grey = (value.x == value.y) & (value.y == value.z)
    return select(is_grey, value.x, (value.x + value.y + value.z) / 3)


@function
def interpolate_attribute(sh: Shader, slot: Int, triangle: Int, weights: Vec2) -> Vec4:
    values = bind(ATTRIBUTE_VALUES, Buffer[Vec4])
    sh.first = slot * uniform(ATTRIBUTE_STRIDE, Int, 0) + triangle * 3
    sh.base = values[sh.first]
    along = (values[sh.first + 1] - sh.base) * weights.x
    return Vec4(sh.base + along + (values[sh.first + 2] - sh.base) * weights.y)


@function
def stepped(s: Surface, step: Step) -> Surface:
    return s.replace(**{name: s._passed_on(name) + step._passed_on(name) for name in Step._fields})


@function
def to_tangent(sh: Shader, frame: Mat3, n: Vec3) -> Vec3:
    t, b, up = frame
    sh.solved = Vec3(dot(n, cross(b, up)), dot(n, cross(up, t)), dot(n, cross(t, b)))
    sh.volume = dot(t, cross(b, up))
    return Vec3(
        select(sh.volume == 0, (0, 0, 1), normalize(select(sh.volume < 0, -sh.solved, sh.solved)))
    )


@function
def bumped(sh: Shader, n: Vec3, along_x: Vec3, along_y: Vec3, rise_x: Float, rise_y: Float) -> Vec3:
    """Mikkelsen's surface gradient, which needs no parametrisation."""
    sh.across_y = cross(along_y, n)
    sh.area = dot(along_x, sh.across_y)
    sh.gradient = (sh.across_y * rise_x + cross(n, along_x) * rise_y) / sh.area
    return Vec3(normalize(n - sh.gradient))
