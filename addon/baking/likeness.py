"""Which objects would get equal bakes, and so can stay instances of one mesh and one material."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...bake.dependence import Dependence, dependence
from ..scene import evaluate
from .plan import Group


def dependence_of(groups: Iterable[Group]) -> Dependence:
    """What of an object's place these groups' materials read."""
    return dependence((group.material, group.values) for group in groups if group.material)


def likeness(obj: Any, groups: Sequence[Group], matrix: NDArray[np.float64]) -> Hashable:
    """Equal for objects whose bakes are sure to be equal."""
    plain = obj.type == "MESH" and obj.data.users > 1 and not evaluate.render_modifiers(obj)
    if not plain or any(group.material is None for group in groups):
        return object()
    linear, reads = matrix[:3, :3], dependence_of(groups)
    if reads >= Dependence.POSITION:
        pose = matrix
    elif reads == Dependence.ROTATION:
        pose = linear
    else:
        metric = linear.T @ linear
        pose = np.append(metric / np.trace(metric), np.log(np.trace(metric))).round(4) + 0.0
    looks = tuple((g.slots, g.source, g.double_sided, _fingerprint(g.values)) for g in groups)
    pinned = obj.active_shape_key_index if obj.show_only_shape_key else None
    return obj.data, pinned, looks, pose.tobytes(), bool(np.linalg.det(linear) < 0)


def _fingerprint(values: Mapping[str, Any]) -> Hashable:
    return tuple(
        (name, hash(value.tobytes()) if isinstance(value, np.ndarray) else repr(value))
        for name, value in values.items()
    )
