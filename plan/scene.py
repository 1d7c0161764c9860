"""What a planner is given: meshes, materials and instances, wherever they were read from.

Nothing here refers to Blender's data, so it stays valid through undo and on other threads.
"""

from __future__ import annotations

import copy
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..cache import digest
from ..edsl.calls.material import Material
from ..edsl.program import Program
from ..edsl.types.surface import POSE_VALUES
from ..geometry.mesh import Floats, Indices, Occluder
from ..geometry.topology import Array, surface_areas
from ..geometry.transforms import inflated
from .copies import Copies
from .earlier import EarlierBake
from .image_maps import ImageMaps


@dataclass(frozen=True, eq=False)
class SceneMesh:
    """Vertices with one value of each kind. From Blender, each face corner is a vertex."""

    triangles: Indices
    positions: Floats
    normals: Floats
    generated: Floats
    slots: Indices  # for each triangle
    uv: Floats | None = None  # NaN for the vertices that have none
    faces: Indices | None = None  # for each triangle, its polygon, which no seam may cross
    attributes: Mapping[str, Floats] = field(default_factory=dict)
    spare_uv: Floats | None = None  # for where `uv` cannot hold a bake, if these can
    # UVs as (triangles, 3, 2) that were made with the mesh, and the size of maps that they are for.
    table: tuple[Floats, tuple[int, int]] | None = None

    @cached_property
    def content(self) -> bytes:
        """Equal for equal meshes."""
        shape = self.triangles, self.positions, self.normals, self.generated, self.slots, self.faces
        names = np.array(list(self.attributes), str)
        return digest(*shape, self.uv, self.spare_uv, names, *self.attributes.values())

    def in_slots(self, slots: Sequence[int]) -> Array:
        """The numbers of the triangles."""
        return np.flatnonzero(np.isin(self.slots, slots))


@dataclass(frozen=True, eq=False)
class SceneMaterial:
    """A material that glTF cannot hold as it is."""

    name: str
    shader: Material | None  # None if only Cycles can evaluate it
    values: Mapping[str, Any] = field(default_factory=dict)
    double_sided: bool = True
    origin: Hashable = None  # by which its reader knows the material that it stands for
    tells_instances_apart: bool = False  # by values that are those of the first
    instance_values: Sequence[str] = ()  # the names of those that an instance's `copies` have
    image_maps: Sequence[ImageMaps] = ()  # which a glTF file has in place of the surface's own
    # Moves the mesh: by its emission less its specular colour, in the world.
    displacement: SceneMaterial | None = None

    @property
    def maps_in_images(self) -> frozenset[str]:
        return frozenset().union(*(each.maps for each in self.image_maps))

    @cached_property
    def program(self) -> Program | None:
        return self.shader.program_for(self.values) if self.shader else None

    @cached_property
    def look(self) -> Hashable:
        """Equal for materials that give the same on the same surface, whatever their names."""
        if self.shader is None:
            return self
        values = [item for item in self.values.items() if item[0] not in POSE_VALUES]
        return self.shader.signature, *((name, _fingerprint(value)) for name, value in values)

    def twin(self) -> SceneMaterial:
        """One that looks the same, for a slot that is to be planned apart."""
        _ = self.program, self.look
        return copy.copy(self)


def _fingerprint(value: Any) -> Hashable:
    return digest(value) if isinstance(value, np.ndarray) else repr(value)


@dataclass(frozen=True, eq=False)
class Instance:
    """A mesh at one place, or at several that its format gives one material."""

    key: Hashable  # by which its reader knows it, at any frame
    name: str
    mesh: SceneMesh
    materials: Sequence[SceneMaterial | None]  # by slot; None for one that is left as it is
    labels: Sequence[str]  # by slot: what a set of maps of its own is called
    placed: Array = field(default_factory=lambda: np.eye(4))  # object to world, of the first
    is_repeated: bool = False
    may_stretch: bool = False  # whether an export can move its scale into its mesh
    weight: float = 1.0  # multiplies its texels
    high: Sequence[Instance] = ()  # the high-poly ones whose surface it takes on
    reach: float = 0.0  # how far those are looked for; 0 suits its size
    earlier: Mapping[int, EarlierBake] = field(default_factory=dict)  # by slot
    stands_alone: bool = False  # whether it stays out of every atlas
    copies: Copies | None = None  # its places, if its materials tell them apart
    slot_names: Sequence[str] = ()  # of the materials that its slots came with, for an ID map
    variant: int = 0  # among the instances of one key, each of which has some of its copies

    @cached_property
    def matrix(self) -> Array:
        """`placed`, with some thickness if that has none."""
        return inflated(np.asarray(self.placed, np.float64))

    @cached_property
    def areas(self) -> Array:
        """Of its triangles, in the world."""
        return surface_areas(self.mesh.positions, self.mesh.triangles, self.matrix)

    @cached_property
    def slots_of(self) -> dict[SceneMaterial, tuple[int, ...]]:
        """The materials that have triangles, and their slots."""
        found: dict[SceneMaterial, tuple[int, ...]] = {}
        for slot in np.flatnonzero(np.bincount(self.mesh.slots)).tolist():
            if material := self.materials[slot]:
                found[material] = (*found.get(material, ()), slot)
        return found


@dataclass(eq=False)
class Scene:
    """All that a bake needs."""

    instances: list[Instance] = field(default_factory=list)
    occluders: Sequence[Occluder] = ()  # read only if a material asks about other objects
    occluders_are_all: bool = False  # whether an instance that is not among them occludes nothing
    plain_materials: list[str] = field(default_factory=list)  # that glTF holds as they are
    frame: float = 0.0
    time: float = 0.0  # in seconds
    new_uv_name: str = "TEXCOORD_0"  # for messages
    lends_uv: bool = False  # whether a material reads the new UVs where its mesh has none
    strokes_read: Collection[bytes] = ()  # digests of the painting that earlier bakes had
    contents: Any = None  # what its reader keeps for whoever writes the file
    # For each object whose faces were read with reversed copies, the materials of those.
    backs: Mapping[Hashable, Sequence[Hashable]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[Any] = field(default_factory=list)  # texts, or objects with a good str()
