"""Texels for each set, under the Auto size.

They go by area in the world. A small prop gets enough to show its pattern, and what dwarfs all that
is smaller, as a ground does, gets less than its area would claim.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ..geometry.topology import Array
from ..geometry.unwrap import Islands
from .plan import Submesh, TextureSet
from .scene import Instance

_ONE_OBJECT = 1024**2  # texels. More objects get this times the root of their number.
_MOST_TEXELS = 2**23  # for a scene
_SMALLEST_SET = 32**2
_LEAST_FOR_AN_OBJECT = 40**2
_LEAST_FOR_AN_ISLAND = 8**2  # with its gap
_MOST_FOR_FLOORS = 0.5  # of the scene's texels
_VAST = 4  # times the area of all that is smaller
_VAST_GROWTH = 1 / 6  # the power of its area that an object's texels grow with from there


def auto_texels(submeshes: Sequence[Submesh], even: bool) -> dict[Submesh, float]:
    """How many each should get. With `even`, only the objects' weights change their density."""
    objects: dict[Instance, int] = {}
    owners = np.array([objects.setdefault(each.users[0], len(objects)) for each in submeshes])
    own = np.array([each.area for each in submeshes])
    own = np.maximum(own, max(own.max(), 1e-30) * 1e-12)
    areas = np.bincount(owners, own)
    claims = areas if even else areas * vast_factors(areas)
    # Objects count in full only as far as their shares are alike.
    count = claims.sum() ** 2 / np.square(claims).sum()
    budget = min(_ONE_OBJECT * math.sqrt(count), _MOST_TEXELS)
    texels = claims / claims.sum() * budget
    if not even:
        texels = np.maximum(
            texels, min(_LEAST_FOR_AN_OBJECT, _MOST_FOR_FLOORS * budget / len(areas))
        )
    shares = own * (texels / areas)[owners] * [each.weight for each in submeshes]
    return dict(zip(submeshes, (shares * budget / shares.sum()).tolist(), strict=True))


def auto_size(
    texture: TextureSet, texels: Mapping[Submesh, float], islands: Mapping[Submesh, Islands]
) -> tuple[int, int]:
    """The nearest that has powers of two for sides. New islands may lie on a map twice as wide."""
    wanted = sum(texels[member] for member in texture.members)
    if texture.charts:
        side = 2 ** math.floor(math.log2(max(wanted, _SMALLEST_SET)) / 2 + 0.5)
        return side, side
    count = sum(int(islands[member].labels.max()) + 1 for member in texture.members)
    least = min(max(count * _LEAST_FOR_AN_ISLAND, _SMALLEST_SET), _MOST_TEXELS)
    power = max(round(math.log2(max(wanted, 1))), math.ceil(math.log2(least)))
    return 2 ** ((power + 1) // 2), 2 ** (power // 2)


def vast_factors(areas: Array) -> Array:
    """For each object, the share of its area that counts. None is above a smaller object's."""
    factors = np.ones(len(areas))
    factor, smaller, counted = 1.0, 0.0, 0.0
    for index in np.argsort(areas, kind="stable"):
        area = float(areas[index])
        if 0 < _VAST * smaller < area:
            factor = min(factor, counted / smaller * (_VAST * smaller / area) ** (1 - _VAST_GROWTH))
        factors[index] = factor
        smaller, counted = smaller + area, counted + area * factor
    return factors
