"""What of an object's place in the world a material's bake depends on."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import lru_cache
from typing import Any

from ..edsl.calls.material import Material
from ..edsl.masks import reads_scene

# A step's fields are differences, and `stepped` only passes every field on.
_PASSES_ON = re.compile(r"^fn stepped\(.*?^\}", re.DOTALL | re.MULTILINE)
_READS_POSITION = re.compile(r"(?<!step_[xy])\.world_position\b")
_READS_ROTATION = re.compile(r"\.(world_position|world_normal|tangent_frame)\b")


class Dependence(IntEnum):
    """Each takes in those before it."""

    SCALE = 0  # Heights and masks are in scene units, so this always counts.
    ROTATION = 1
    POSITION = 2
    SCENE = 3  # the other objects too


def dependence(materials: Iterable[tuple[Material, Mapping[str, Any]]]) -> Dependence:
    """The widest among these materials, each with the values of its parameters."""
    programs = [each.program("wgsl", **each.split(values)[0]) for each, values in materials]
    if any(map(reads_scene, programs)):
        return Dependence.SCENE
    return max((_of_source(program.source) for program in programs), default=Dependence.SCALE)


@lru_cache(64)
def _of_source(source: str) -> Dependence:
    source = _PASSES_ON.sub("", source)
    if _READS_POSITION.search(source):
        return Dependence.POSITION
    return Dependence.ROTATION if _READS_ROTATION.search(source) else Dependence.SCALE
