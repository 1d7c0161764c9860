"""The procedural environment, three soft boxes in a grey room, and the light that it gives."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..edsl.calls.functions import function
from ..edsl.calls.intrinsics import (
    all,
    dot,
    fract,
    max,
    mix,
    normalize,
    pi,
    reflect,
    refract,
    select,
    smoothstep,
)
from ..edsl.calls.shader import Shader, var
from ..edsl.lib.brdf import Features, Lobes, reflected
from ..edsl.lib.microfacets import ggx_density, sample_cosine, sample_facet, sample_ggx
from ..edsl.types.basic_types import Color, Float, Int, Vec2, Vec3, Vec4
from ..edsl.types.matrices import Mat3
from ..edsl.types.structs import Struct
from .camera import Camera

ROUNDS = 4  # of environment samples for each camera ray, since that ray costs far more
_R2 = (0.7548776662, 0.5698402910)  # Roberts' steps, which fill a square evenly


class SoftBox(NamedTuple):
    """A far rectangle of light, placed as a camera is."""

    place: Camera
    half_size: tuple[float, float]  # at a distance of 1
    radiance: tuple[float, float, float]

    @property
    def axes(self) -> Mat3:
        return Mat3(*map(tuple, self.place.axes().tolist()))


SOFT_BOXES = (
    SoftBox(Camera(-52, 38), (0.3, 0.21), (13.6, 13.0, 12.2)),  # key
    SoftBox(Camera(62, 2), (0.09, 0.55), (3.5, 3.7, 4.1)),  # fill
    SoftBox(Camera(135, 35), (0.16, 0.55), (7.0, 7.4, 8.0)),  # rim
)


class Environment(Struct):
    """The light from far away."""

    __slots__ = ()
    turn: Mat3  # from the world into the studio
    studio: Float
    ambient: Float


def studio_axes(camera: Camera) -> Any:
    """`Environment.turn`: the studio turns with the camera, but does not tilt."""
    return Camera(camera.azimuth, 0).axes()[[0, 2, 1]] * [[1], [-1], [1]]


@function
def scattered(index: Int) -> Vec2:
    """Points of the unit square, of which any run is spread evenly."""
    return fract(0.5 + Float(index) * Vec2(_R2))


def towards_box(box: SoftBox, environment: Environment, random: Any) -> Any:
    """The direction to a point of the box, for two numbers from 0 to 1."""
    return normalize(Vec3((random * 2 - 1) * box.half_size, 1)) @ box.axes @ environment.turn


@function
def room(sh: Shader, towards: Vec3) -> Color:
    """A pool of light on the floor, dark walls, and a pale ceiling."""
    sh.floor = Color(0.3, 0.28, 0.26) * mix(0.3, 1, smoothstep(0, -0.8, towards.z))
    sh.walls = Color(0.95, 0.98, 1.04) * mix(0.1, 0.5, smoothstep(-0.1, 0.9, towards.z))
    sh.lit_side = 1 - 0.35 * towards.x - 0.25 * towards.y
    return mix(sh.floor, sh.walls + 0.1, smoothstep(-0.08, -0.02, towards.z)) * sh.lit_side


@function
def surroundings(
    sh: Shader, environment: Environment, direction: Vec3, unshadowed: Vec4
) -> tuple[Color, Float]:
    """The radiance from a direction, and how densely `towards_box` gives that direction.

    `unshadowed` is the share that arrives of each soft box, and then of all else.
    """
    sh.towards = environment.turn @ direction
    sh.radiance, sh.density = room(sh.towards) * unshadowed.w, Float(0)
    for box, share in zip(SOFT_BOXES, unshadowed, strict=False):
        sh.local = box.axes @ sh.towards
        sh.depth = max(sh.local.z, 1e-3)
        sh.across = abs(sh.local.xy) / (sh.depth * Vec2(box.half_size))
        sh.fade = smoothstep(1, 0.85, sh.across) * (1 - 0.35 * sh.across * sh.across)
        sh.radiance += Color(box.radiance) * (sh.fade.x * sh.fade.y * share)
        area = 4 * box.half_size[0] * box.half_size[1]
        sh.density += select(all(sh.across < 1), 1 / (area * sh.depth**3), 0)
    return sh.radiance * environment.studio + environment.ambient * unshadowed.w, sh.density


@function
def lit_by_environment(
    sh: Shader, lobes: Lobes, environment: Environment, unshadowed: Vec4, sample: Int, has: Features
) -> Color:
    """Samples each lobe and each soft box, and weighs them by Veach's power heuristic."""
    glossy = [(lobes.frame, lobes.view, lobes.alpha)]
    if "clearcoat" in has:
        glossy.append((lobes.coat_frame, lobes.coat_view, lobes.coat_alpha))
    ways = 1 + len(glossy) + len(SOFT_BOXES)
    sh.total = var(Color)
    with sh.for_(sample * ROUNDS, (sample + 1) * ROUNDS) as index:
        sh.random = scattered(index)
        directions = [sample_cosine(sh.random) @ lobes.frame]
        directions += [sample_ggx(view, alpha, sh.random) @ frame for frame, view, alpha in glossy]
        directions += [towards_box(box, environment, sh.random) for box in SOFT_BOXES]
        for way, direction in enumerate(directions):
            setattr(sh, f"way_{way}", direction)
        # Drivers inline every call, so a loop compiles much sooner than a call for each way.
        with sh.for_(ways) as way:
            sh.light = sh.way_0
            for other in range(1, ways):
                sh.light = select(way == other, getattr(sh, f"way_{other}"), sh.light)
            sh.radiance, sh.of_boxes = surroundings(environment, sh.light, unshadowed)
            sh.of_diffuse = max(dot(lobes.frame[2], sh.light), 0) / pi
            of_glossy = [ggx_density(v, frame @ sh.light, alpha) for frame, v, alpha in glossy]
            sh.own, sh.squares = sh.of_boxes, sh.of_boxes**2 + 1e-12  # No two boxes overlap.
            for other, density in enumerate([sh.of_diffuse, *of_glossy]):
                sh.own, sh.squares = select(way == other, density, sh.own), sh.squares + density**2
            sh.total += reflected(lobes, sh.light, has) * sh.radiance * (sh.own / sh.squares)
    return sh.total / ROUNDS


@function
def seen_through(
    sh: Shader, lobes: Lobes, ior: Float, environment: Environment, sample: Int
) -> Color:
    """The environment behind a solid, which is taken to be a ball."""
    sh.total = var(Color)
    with sh.for_(sample * ROUNDS, (sample + 1) * ROUNDS) as index:
        sh.facet = sample_facet(lobes.view, lobes.alpha, scattered(index))
        sh.inside = refract(-lobes.view, sh.facet, 1 / max(ior, 1))
        sh.leaving = reflect(lobes.view, sh.inside) @ lobes.frame  # It bends as far again.
        sh.total += surroundings(environment, sh.leaving, Vec4(1))[0]
    return sh.total / ROUNDS
