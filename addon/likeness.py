"""Which objects would get equal bakes, and so can stay instances of one mesh and one material."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import evaluate
from .plan import Group

# A step's fields are differences, and `stepped` only passes every field on.
_PASSES_ON = re.compile(r"^fn stepped\(.*?^\}", re.DOTALL | re.MULTILINE)
_READS_POSITION = re.compile(r"(?<!step_[xy])\.world_position\b")
_READS_ROTATION = re.compile(r"\.(world_position|world_normal|tangent_frame)\b")


def _reads(pattern: re.Pattern[str], group: Group) -> bool:
    if group.material is None:
        return False
    source = group.material.program("wgsl", **group.material.split(group.values)[0]).source
    return bool(pattern.search(_PASSES_ON.sub("", source)))


def reads_world_position(groups: Sequence[Group]) -> bool:
    """Whether moving the object may change its bake."""
    return any(_reads(_READS_POSITION, group) for group in groups)


def likeness(obj: Any, groups: Sequence[Group], matrix: NDArray[np.float64]) -> Hashable:
    """Equal for objects whose bakes are sure to be equal."""
    plain = obj.type == "MESH" and obj.data.users > 1 and not evaluate.render_modifiers(obj)
    if not plain or any(group.material is None for group in groups):
        return object()
    linear = matrix[:3, :3]
    if reads_world_position(groups):
        pose = matrix
    elif any(_reads(_READS_ROTATION, group) for group in groups):
        pose = linear
    else:  # Heights are in scene units, so even then the scale counts.
        metric = linear.T @ linear
        pose = np.append(metric / np.trace(metric), np.log(np.trace(metric))).round(4) + 0.0
    looks = tuple((g.slots, g.source, g.double_sided, _fingerprint(g.values)) for g in groups)
    return obj.data, looks, pose.tobytes(), bool(np.linalg.det(linear) < 0)


def _fingerprint(values: Mapping[str, Any]) -> Hashable:
    return tuple(
        (name, hash(value.tobytes()) if isinstance(value, np.ndarray) else repr(value))
        for name, value in values.items()
    )
