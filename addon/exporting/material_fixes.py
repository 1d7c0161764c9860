"""Finding, while the scene is staged, what its materials need in the file and what they lose."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import bpy

from ...nodes.errors import NodeWarning
from ..scene.material_keys import Keyed
from .amendments import amendments_of
from .losses import losses_of
from .staged import Staged


def prepare_materials(
    objects: Iterable[Any], staged: Staged, sources: Mapping[Any, Any], keyed: Mapping[Any, Keyed]
) -> list[NodeWarning]:
    """Give `staged` its amendments. `sources` has what each temporary material stands for."""
    worn = [slot.material for obj in objects for slot in obj.material_slots]
    meshes: Any = (mesh for mesh in bpy.data.meshes if mesh.name in staged.meshes)
    worn += [material for mesh in meshes for material in mesh.materials]
    plain = {each: each for each in worn if each and each not in sources}
    every = plain | {made: source for made, source in sources.items() if source}
    bakes = {made: staged.materials[made.name].baked for made in sources}
    animations = {material: each.animation for material, each in keyed.items()}
    staged.amendments = amendments_of(every, bakes, animations)
    found = [warning for material in plain for warning in losses_of(material)]
    found += [x for each in every.values() if each in keyed for x in keyed[each].warnings]
    return list(dict.fromkeys(found))
