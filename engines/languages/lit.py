"""The stages that draw a live material's .glb, lit as the preview is. Their world is glTF's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ...edsl.calls.functions import function
from ...edsl.calls.intrinsics import cross, dot, max, normalize, select, sign, sqrt
from ...edsl.calls.shader import Shader
from ...edsl.lib.brdf import frame_around
from ...edsl.lib.color import linear_to_srgb
from ...edsl.live import stages
from ...edsl.live.interface import ATTRIBUTE, CLOCK, FIELD, MASK, POSE, Input, Pipeline
from ...edsl.live.pipeline import MOST_FIELDS
from ...edsl.tracer.body import active
from ...edsl.tracer.inputs import bind, uniform
from ...edsl.types.basic_types import Color, Float, Vec2, Vec3, Vec4
from ...edsl.types.images import Image, sample
from ...edsl.types.matrices import Mat3, Mat4
from ...edsl.types.structs import Struct
from ...edsl.types.surface import OBJECT_TO_WORLD
from ...gltf.axes import to_gltf
from ...preview.camera import Camera
from ...preview.lights import Light
from ...preview.real_time import MOST_LAMPS, Lights, features_of, radiance
from ...preview.shading import pbr_neutral
from ...preview.studio import studio_axes
from ..controls import CENTER, SIZE
from ..live import Live
from ..model import GENERATED, MASK_UV

MASK_MAP = "scene:masks"
GLTF_ATTRIBUTES = {name: name.upper() for name in ("position", "normal", "tangent")}
GLTF_ATTRIBUTES |= {f"uv{k}": f"TEXCOORD_{k}" for k in range(MOST_FIELDS)}
_DIRECTIONS = ("position", "normal", "world_position", "tangent", "bitangent", "world_normal")
_TO_Z_UP = Mat4((1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1))
_LIGHTS = {
    "environment": {"turn": to_gltf(studio_axes(Camera())).tolist(), "studio": 1, "ambient": 0},
    "samples": 4,
    "lamp_count": 0,
    "lamps": [Light(direction=(0, -1, 0)).lamp()] * MOST_LAMPS,
}
_CUTOFF = 0.5  # glTF's usual one


def lit_stages(live: Live, target: str) -> Pipeline:
    """Colours come out tone-mapped and in sRGB, with straight alpha."""
    live.require_uv_sets(MOST_FIELDS - len(_DIRECTIONS), "a stage")
    sets = {f"uv{k}": Vec2 for k in range(live.uv_sets[-1] + 1)}
    corner = _struct("Corner", {"position": Vec3, "normal": Vec3, "tangent": Vec4} | sets)
    point = _struct("Point", dict.fromkeys(_DIRECTIONS, Vec3) | sets)
    reads = live.function(target).inputs

    def place(sh: Shader, given: Any) -> Any:
        sh.model = _model()
        sh.world = sh.model.transform_point(given.position)
        sh.turn = normal_matrix(sh.model)
        sh.bitangent = cross(given.normal, given.tangent.xyz) * given.tangent.w
        frame = (sh.turn @ each for each in (given.tangent.xyz, sh.bitangent, given.normal))
        uvs = (Vec2(getattr(given, name).x, 1 - getattr(given, name).y) for name in sets)
        clip = uniform("scene:view projection", Mat4, Mat4()) @ Vec4(sh.world, 1)
        return clip, point(given.position, given.normal, sh.world, *frame, *uvs)

    def paint(sh: Shader, given: Any) -> Any:
        sh.frame = whole_frame(given.tangent, given.bitangent, given.world_normal)
        sh.pbr = shaded(live, reads, given, sh.frame)
        sh.color = sh.pbr.base_color
        if not live.is_unlit:
            sh.to_eye = normalize(uniform("scene:eye", Vec3, (0, 0, 5)) - given.world_position)
            sh.sided = sh.frame * select(stages.is_front(), 1.0, -1.0)
            around = given.world_position, sh.to_eye, uniform("scene", Lights, _LIGHTS)
            sh.light = radiance(sh.pbr, sh.sided, *around, features_of(live.channels))
            sh.color = pbr_neutral(Color(max(sh.light, 0)))
        shown = Vec4(
            Vec3(linear_to_srgb(sh.color)), sh.pbr.alpha if live.alpha_mode == "BLEND" else 1
        )
        return (shown, sh.pbr.alpha >= _CUTOFF) if live.alpha_mode == "MASK" else shown

    place.__annotations__, paint.__annotations__ = {"given": corner}, {"given": point}
    pair = stages.vertex(place), stages.fragment(paint)
    return stages.emit(*pair, target, live.material.values, live.options)


def _struct(name: str, fields: dict[str, Any]) -> Any:
    return type(name, (Struct,), {"__slots__": ()}, fields=fields)


def _model() -> Any:
    return uniform("scene:model", Mat4, Mat4())


@function
def normal_matrix(sh: Shader, model: Mat4) -> Mat3:
    """Cofactors. As in a bake, the whole frame of a normal map is turned as normals are."""
    x, y, z = (row.xyz for row in list(model)[:3])
    sh.cofactors = Mat3(cross(y, z), cross(z, x), cross(x, y))
    sh.size = sqrt(sum(dot(row, row) for row in sh.cofactors) / 3)
    return Mat3(sh.cofactors * (sign(dot(x, sh.cofactors[0])) / sh.size))


@function
def whole_frame(tangent: Vec3, bitangent: Vec3, normal: Vec3) -> Mat3:
    """Any tangents will do for a mesh that has none."""
    any_way = frame_around(normalize(normal), tangent)
    return Mat3(select(dot(bitangent, bitangent) > 0, Mat3(tangent, bitangent, normal), any_way))


def _z_up(vector: Any) -> Vec3:
    return Vec3(vector.x, -vector.z, vector.y)


def shaded(live: Live, reads: Sequence[Input], point: Any, frame: Mat3) -> Any:
    """The material at a point that has the stages' varyings."""
    assert live.material.shader is not None
    feed = _Feed(live, point, frame)
    given: dict[str, Any] = {each.source: feed for each in reads if each.role == ATTRIBUTE}
    names = (FIELD if x.role == FIELD else x.source for x in reads if x.role != ATTRIBUTE)
    others = {name.replace(" ", "_"): feed for name in names}
    return stages.shade(live.material.shader, given, **others)


class _Feed:
    """As `feed.Feed`, in the language and not as text."""

    def __init__(self, live: Live, point: Any, frame: Mat3) -> None:
        self._live, self._point = live, point
        self._frame = dict(zip(_DIRECTIONS[3:], frame, strict=True))
        self._rows: dict[int, Any] = {}

    def __call__(self, read: Input) -> Any:
        answers: dict[str, Callable[[Input], Any]] = {
            ATTRIBUTE: lambda read: self._attribute(read.source),
            MASK: self._mask,
            FIELD: self._mask,
            CLOCK: self._clock,
            POSE: self._pose,
        }
        return answers.get(read.role, self._surface)(read)

    def _attribute(self, name: str) -> Vec4:
        place = self._live.attributes[name]
        own = [number for k in place.sets for number in getattr(self._point, f"uv{k}")]
        given = own[:1] * 3 if place.width == 1 else own[: place.width]
        return Vec4(*given, *(0, 0, 0, 1)[len(given) :])

    def _clock(self, read: Input) -> Any:
        seconds = uniform("scene:time", Float, 0.0)
        return seconds if read.source == "time" else seconds * self._live.frame_rate

    def _pose(self, read: Input) -> Any:
        to_world = _TO_Z_UP @ _model() @ _TO_Z_UP.transposed()
        return to_world if read.source == OBJECT_TO_WORLD else to_world.inverted()

    def _surface(self, read: Input) -> Any:
        if read.source == "uv":
            return self._point.uv0
        if read.source in self._frame:
            return _z_up(self._frame[read.source])
        if read.source != "generated":
            return _z_up(getattr(self._point, read.source))
        if GENERATED in self._live.attributes:
            return self._attribute(GENERATED).xyz
        controls = self._live.controls
        center, size = (uniform(name, Vec3, controls[name].numbers) for name in (CENTER, SIZE))
        return (_z_up(self._point.position) - center) / (2 * size) + 0.5

    def _mask(self, read: Input) -> Any:
        masks = self._live.masks
        assert masks
        values = []
        for number in masks.numbers(read):
            layer = masks.layers[number]
            values.append(layer.low + (layer.high - layer.low) * self._row(number // 3)[number % 3])
        if len(values) == 1:
            return values[0]
        if read.role == FIELD:
            return tuple(values)
        x, y = values
        return _z_up(Vec3(x, y, sqrt(1 - x * x - y * y)) @ Mat3(*self._frame.values()))

    def _row(self, row: int) -> Any:
        """At full size: the map is small, and choosing a mipmap would treble the source."""
        assert self._live.masks
        if row not in self._rows:
            image, uv = bind(MASK_MAP, Image[Vec3]), self._attribute(MASK_UV).xy
            places = (self._live.masks.placement(row, is_fine) for is_fine in (False, True))
            coarse, fine = (sample(image, uv * a + b, "linear", "clamp", None) for a, b in places)
            self._rows[row] = active().settle(coarse + fine / 255, "masks")
        return self._rows[row]
