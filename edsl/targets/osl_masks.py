"""A Surface's masks in OSL, from rays that the renderer traces round the point being shaded."""

from __future__ import annotations

import math
from typing import Any

from .. import masks
from ..calls.functions import function
from ..calls.intrinsics import fract, max, sqrt
from ..calls.shader import Shader, var
from ..masks import THICKNESS_CONE
from ..tracer.body import active
from ..types.basic_types import Float, Int
from .forms import ATOM, call

_GOLDEN = 0.618034
_CURVATURE_RAYS = 32  # on each side
_NOT_LOCAL = "rays cannot tell objects apart here, so masks of one object see its neighbours too"
_STAND_INS = {
    masks.CURVATURE: "curvature is estimated from rays: it is softer than in a bake, and is not "
    "smoothed across faces",
    masks.BEVEL: "bevel_normal gives the plain normal: add a Bevel node for rounded edges",
}

# Rays leave from P and N themselves, which a Bump node does not shift: noise makes no slopes.
_RAY_LENGTH = """\
float ray_length(float cosine, float turn, float reach) {
    vector up = backfacing() ? -N : N;
    vector right = normalize(cross(up, abs(up.x) < 0.7 ? vector(1, 0, 0) : vector(0, 1, 0)));
    float angle = M_2PI * (turn + hashnoise(P));
    vector across = cos(angle) * right + sin(angle) * cross(up, right);
    vector direction = cosine * up + sqrt(1 - cosine * cosine) * across;
    point start = P + sign(cosine) * 2e-6 * (1 + length(P)) * up;
    float gone = reach;
    if (trace(start, direction, "maxdist", reach)) { getmessage("trace", "hitdist", gone); }
    return gone;
}"""


def _ray(cosine: Any, number: Any, reach: Float) -> Any:
    """How far a ray gets. A negative cosine, to the normal, sends it into the object."""
    body = active()
    body.target.prelude(_RAY_LENGTH)
    given = cosine, fract(Float(number) * _GOLDEN), reach
    return body.value(Float, call("ray_length")(*map(body.use, given)), given)


def _share(number: Any, count: Any) -> Any:
    """A place from 0 to 1 in the stratum of that number, which differs from point to point."""
    return (Float(number) + active().value(Float, ("hashnoise(P, 1.0)", ATOM))) / Float(count)


@function
def open_share(sh: Shader, reach: Float, rays: Int, side: float) -> Any:
    sh.open = var(0.0)
    with sh.for_(rays) as i:
        sh.open += Float(_ray(side * sqrt(_share(i, rays)), i, reach) >= reach)
    return sh.open / Float(rays)


@function
def mean_depth(sh: Shader, reach: Float, rays: Int) -> Any:
    sh.total = var(0.0)
    with sh.for_(rays) as i:
        sh.cosine = sqrt(1 - _share(i, rays) * math.sin(THICKNESS_CONE) ** 2)
        sh.total += sh.cosine * _ray(-sh.cosine, i, reach / sh.cosine)
    return sh.total / Float(rays)


@function
def estimated_curvature(sh: Shader, radius: Float) -> Any:
    """Inside a ball of radius R, a share radius / 2R of all directions meets it within `radius`."""
    sh.met = var(0.0)
    with sh.for_(_CURVATURE_RAYS) as i:
        sh.root = _share(i, _CURVATURE_RAYS)  # squared, as most that meet it graze the surface
        sh.inside, sh.outside = (_ray(side * sh.root**2, i, radius) for side in (-1, 1))
        sh.met += 2 * sh.root * (Float(sh.inside < radius) - Float(sh.outside < radius))
    return 2 * sh.met / (_CURVATURE_RAYS * radius)


class TracedMasks:
    """`notes` says where an answer is not the bake's."""

    def __init__(self) -> None:
        self.notes: list[str] = []

    def __call__(self, mask: masks.Mask, surface: Any, distance: Any, samples: Any) -> Any:
        looks_out = mask.only_local and not mask.inside and mask.name != masks.BEVEL
        for note in (_STAND_INS.get(mask.name), _NOT_LOCAL * looks_out):
            if note and note not in self.notes:
                self.notes.append(note)
        if mask.name == masks.BEVEL:
            return surface.world_normal
        if mask.name == masks.CURVATURE:
            return estimated_curvature(distance)
        if mask.name == masks.THICKNESS:
            return mean_depth(distance, max(samples, 1))
        return open_share(distance, max(samples, 1), -1.0 if mask.inside else 1.0)
