"""The preview's lighting for a fragment stage, which has no rays and so no shadows."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ..edsl.calls.functions import function
from ..edsl.calls.intrinsics import max, mix, select, sqrt
from ..edsl.calls.shader import Shader, var
from ..edsl.lib.brdf import OPTIONAL_LOBES, Features, conserving, lobes_of, reflected
from ..edsl.types.arrays import Array
from ..edsl.types.basic_types import Color, Float, Int, Vec3, Vec4
from ..edsl.types.matrices import Mat3
from ..edsl.types.pbr import PBR
from ..edsl.types.structs import Struct
from .lights import Lamp, light_from
from .shading import BOUNCE, transmitted
from .studio import Environment, lit_by_environment, seen_through

MOST_LAMPS = 4
# A polynomial that is fitted to `albedo_table`, which spares the engine a texture. Row j holds the
# factors of roughness ** j, by rising powers of the root of the view's cosine.
_ALBEDOS = (
    (
        (-0.163, 1.162, 2.478),
        (1.018, -0.947, -9.004),
        (3.987, -4.094, 8.994),
        (-5.44, 5.69, -0.898),
        (1.51, -1.789, -1.519),
    ),
    (
        (1.713, -2.384, -3.474),
        (-6.163, 6.195, 18.435),
        (2.59, -1.707, -22.285),
        (2.485, -1.908, 6.869),
    ),
    ((2.827, -0.829, 0.455), (1.237, -3.959, -6.942), (-4.56, 3.348, 6.685)),
    ((-4.925, 3.373, 2.192), (2.665, -0.93, -0.838)),
    ((1.539, -1.248, -0.93),),
)


class Lights(Struct):
    """All that lights a point."""

    __slots__ = ()
    environment: Environment
    samples: Int  # of the environment; 0 turns it off
    lamp_count: Int
    lamps: Array[Lamp, MOST_LAMPS]  # type: ignore[valid-type, type-arg]


def features_of(channels: Collection[str]) -> Features:
    """The lobes that a material with these channels needs."""
    return frozenset({*OPTIONAL_LOBES, "transmission"} & {*channels})


@function
def fitted_albedos(sh: Shader, cosine: Float, alpha: Float) -> Vec3:
    sh.x, sh.y = sqrt(cosine), sqrt(alpha)

    def horner(factors: Any, at: Any) -> Any:
        return factors[0] + at * horner(factors[1:], at) if factors[1:] else factors[0]

    rows = [horner([*map(Vec3, row)], sh.x) for row in _ALBEDOS]
    return Vec3(max(horner(rows, sh.y), 0))


@function
def radiance(
    sh: Shader, pbr: PBR, frame: Mat3, point: Vec3, to_eye: Vec3, lights: Lights, has: Features
) -> Color:
    """Glass shows the environment, since nothing is known of what else lies behind it."""
    sh.plain = lobes_of(pbr, frame, to_eye, has)
    sheen = fitted_albedos(sh.plain.view.z, sh.plain.sheen_alpha).z if "sheen_color" in has else 0.0
    sh.lobes = conserving(sh.plain, fitted_albedos(sh.plain.view.z, sh.plain.alpha.y).xy, sheen)
    sh.open = Vec4(1, 1, 1, mix(BOUNCE * max(pbr.base_color), 1, pbr.occlusion))
    sh.total = var(Color)
    with sh.for_(lights.samples) as sample:
        sh.total += lit_by_environment(sh.lobes, lights.environment, sh.open, sample, has)
        if "transmission" in has:
            sh.ior = select(pbr.thickness > 0, pbr.ior, 1.0)
            sh.behind = seen_through(sh.lobes, sh.ior, lights.environment, sample)
            sh.total += transmitted(sh.lobes, pbr) * sh.behind
    sh.total = sh.total / Float(lights.samples) + pbr.emission * (1 - sh.lobes.coat)
    with sh.for_(MOST_LAMPS) as number, sh.if_(number < lights.lamp_count):
        sh.light, _, sh.strength = light_from(lights.lamps[number], point)
        sh.total += reflected(sh.lobes, sh.light, has) * sh.strength
    return Color(sh.total)
