"""How much light each lobe reflects in all, by the angle of view and the roughness."""

from __future__ import annotations

from functools import cache
from typing import Any

from ..edsl.calls.functions import function
from ..edsl.calls.intrinsics import cos, dot, fract, max, normalize, pi, sin, sqrt, tau
from ..edsl.calls.shader import Shader, var
from ..edsl.calls.threads import thread_position
from ..edsl.lib.brdf import SMOOTHEST, SMOOTHEST_SHEEN, Features, Lobes, conserving
from ..edsl.lib.microfacets import charlie, ggx, ggx_density, sample_ggx, schlick
from ..edsl.types.basic_types import Float, Vec2, Vec3
from ..edsl.types.images import Image, OutputImage
from ..geometry.topology import Array
from ..runtime.kernel import kernel

_SIDE = 32
_SAMPLES = 1024
_GOLDEN = (5**0.5 - 1) / 2


@kernel
def integrate_lobes(sh: Shader, table: OutputImage[Vec3]) -> None:
    """Along x runs the root of the view's cosine, and along y the roughness."""
    sh.at = Vec2(thread_position().xy) / (_SIDE - 1)
    sh.cosine = max(sh.at.x**2, 1e-3)
    sh.view = Vec3(sqrt(1 - sh.cosine**2), 0, sh.cosine)
    sh.alpha = Vec2(max(sh.at.y, SMOOTHEST) ** 2)
    sh.total = var(Vec3)
    with sh.for_(_SAMPLES) as index:
        sh.random = Vec2(fract(Float(index) * _GOLDEN), (Float(index) + 0.5) / _SAMPLES)
        sh.light = sample_ggx(sh.view, sh.alpha, sh.random)
        sh.glossy = ggx(sh.view, sh.light, sh.alpha) * sh.light.z
        sh.glossy /= max(ggx_density(sh.view, sh.light, sh.alpha), 1e-12)
        sh.fresnel = schlick(dot(sh.view, normalize(sh.view + sh.light)))
        # Sheen is brightest along the surface, so its samples crowd there.
        sh.z, sh.turn = sh.random.y**2, tau * sh.random.x
        sh.light = Vec3(sqrt(1 - sh.z**2) * Vec2(cos(sh.turn), sin(sh.turn)), sh.z)
        sh.sheen = charlie(sh.view, sh.light, max(sh.at.y, SMOOTHEST_SHEEN) ** 2) * sh.z
        sh.total += Vec3(
            sh.glossy * (1 - sh.fresnel), sh.glossy * sh.fresnel, sh.sheen * 4 * pi * sh.random.y
        )
    table[thread_position().xy] = sh.total / _SAMPLES


@cache
def albedo_table(backend: str) -> Array:
    """What `conserved` reads."""
    table: Array = integrate_lobes.run(table=(_SIDE, _SIDE), backend=backend)
    return table


@function
def conserved(lobes: Lobes, table: Image[Vec3], features: Features) -> Lobes:
    """The lobes with their energy in bounds, and the sheen layered over the rest."""

    def albedos(alpha: Any) -> Any:
        at = sqrt(Vec2(lobes.view.z, alpha))
        return table.sample((at * (_SIDE - 1) + 0.5) / _SIDE, wrap="clamp")

    sheen = albedos(lobes.sheen_alpha).z if "sheen_color" in features else 0.0
    return conserving(lobes, albedos(lobes.alpha.y).xy, sheen)
