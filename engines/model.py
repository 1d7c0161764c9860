"""The mesh that goes with a shader. All that the shader reads of it is in its UV sets.

Every engine imports those as floats, and few import anything else. TEXCOORD_0 is the material's UV
map. The masks lie on that if it can hold them, and else on TEXCOORD_1. Each attribute takes one or
two of the later sets. All have V turned over, as glTF's UVs do.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..bake.job import Part
from ..bake.parts import part_of
from ..geometry import packing
from ..geometry.mesh import Floats, Mesh, as_rgba
from ..geometry.tangents import build_mesh
from ..geometry.topology import split_vertices, weld
from ..gltf.accessors import add_indices, add_vectors
from ..gltf.axes import flip_v, matrix_to_gltf, to_gltf
from ..gltf.document import Document
from ..gltf.save import to_files
from ..plan.chart import cover, islands_for, own_fit
from ..plan.plan import Submesh
from .subject import Subject

MASK_UV, GENERATED = "shadeloom:mask uv", "shadeloom:generated"  # as attributes
_LEAST_COVER = 0.25  # of the mask map, below which a mesh's own UVs are passed over


class VertexData(NamedTuple):
    """Where an attribute lies."""

    first_set: int
    width: int  # 1 to 4 numbers

    @property
    def sets(self) -> range:
        return range(self.first_set, self.first_set + (self.width + 1) // 2)

    def components(self, uv_set: Callable[[int], str]) -> list[str]:
        """The text of its four numbers, given that of a set with V up.

        By Blender's rules, one number is a grey, and alpha is 1.
        """
        own = [text for k in self.sets for text in (f"{uv_set(k)}.x", f"{uv_set(k)}.y")]
        given = own[:1] * 3 if self.width == 1 else own[: self.width]
        return [*given, *["0.0", "0.0", "0.0", "1.0"][len(given) :]]


class ModelObject(NamedTuple):
    """`part.mesh` is what wears the material, and its `bake_uv` is for the masks."""

    name: str
    part: Part
    other_triangles: Any


def submeshes_of(subject: Subject) -> list[Submesh]:
    worn = subject.material
    return [Submesh(each, worn, each.slots_of[worn]) for each in subject.scene.instances]


def mask_uvs(submeshes: Sequence[Submesh], size: int, tick: Callable[[], None]) -> packing.Packed:
    """One layout for all: the mesh's own, if there is one mesh and its UVs are sound."""
    first, uv = submeshes[0], submeshes[0].mesh.uv
    if len(submeshes) == 1 and uv is not None:
        found = own_fit(submeshes)
        is_in_square = not (found.problems or any(found.shift)) and found.tiles is None
        if is_in_square and cover(uv, submeshes) >= _LEAST_COVER:
            return packing.Packed([uv[first.triangles]], 0.0, packing.GAP)
    islands = list(islands_for(submeshes, tick).values())
    return packing.pack(islands, [1.0] * len(islands), size, size, tick)


def model_object(subject: Subject, submesh: Submesh, mask_uv: Floats | None) -> ModelObject:
    """`mask_uv` is (triangles, 3, 2). Tangents follow the material's own UVs."""
    mesh, instance, count = submesh.mesh, submesh.instance, len(submesh.mesh.positions)
    corners = np.zeros((len(mesh.triangles), 3, 2), np.float32)
    corners[submesh.selection] = 0 if mask_uv is None else mask_uv
    triangles, source, places = split_vertices(mesh.triangles, corners, count)
    uv = np.zeros((count, 2), np.float32) if mesh.uv is None else _finite(mesh.uv)
    attributes = {name: _finite(values[source]) for name, values in mesh.attributes.items()}
    attributes |= {MASK_UV: places, GENERATED: mesh.generated[source]}
    given = mesh.positions[source], mesh.normals[source], uv[source], None, attributes[GENERATED]
    whole = build_mesh(triangles, *given, attributes)[0]
    whole = replace(whole, bake_uv=whole.attributes[MASK_UV])
    own, scene = whole.select(submesh.selection), subject.scene
    part = part_of(own, whole, subject.material, instance, scene.occluders)
    part = replace(part, occluders_are_all=scene.occluders_are_all)
    return ModelObject(instance.name, part, np.delete(whole.triangles, submesh.selection, axis=0))


def _finite(values: Floats) -> Floats:
    return np.nan_to_num(values, posinf=0, neginf=0)


def vertex_layout(objects: Sequence[ModelObject], names: Sequence[str]) -> dict[str, VertexData]:
    """For attributes that some object has."""
    meshes = [each.part.mesh for each in objects]
    is_own = all(np.array_equal(x.bake_uv[x.triangles], x.uv[x.triangles]) for x in meshes)
    layout, free = {}, 2
    for name in names:
        if name == MASK_UV:
            layout[name] = VertexData(0 if is_own else 1, 2)
        else:
            held = (each.attributes[name] for each in meshes if name in each.attributes)
            layout[name] = VertexData(free, max(values.shape[1] for values in held))
            free = layout[name].sets.stop
    return layout


def _uv_sets(mesh: Mesh, layout: Mapping[str, VertexData]) -> list[Floats]:
    count = max((each.sets.stop for each in layout.values()), default=1)
    numbers = np.zeros((len(mesh.uv), 2 * count), np.float32)
    numbers[:, :2] = mesh.uv
    for name, place in layout.items():
        if place.first_set and (values := mesh.attributes.get(name)) is not None:
            numbers[:, 2 * place.first_set :][:, : place.width] = as_rgba(values)[:, : place.width]
    return [flip_v(numbers[:, 2 * k : 2 * k + 2]) for k in range(count)]


def glb(
    subject: Subject, objects: Sequence[ModelObject], layout: Mapping[str, VertexData]
) -> bytes:
    """Its one material has the subject's name. Faces that had another have none."""
    document, worn = Document.empty(), subject.material
    material = {"name": worn.name, "doubleSided": worn.double_sided}
    document.add("materials", material | {"pbrMetallicRoughness": {"metallicFactor": 0}})
    for each in objects:
        mesh = each.part.mesh
        columns = {"POSITION": mesh.positions, "NORMAL": mesh.normals, "TANGENT": mesh.tangents}
        columns = {name: to_gltf(values) for name, values in columns.items()}
        columns |= {f"TEXCOORD_{k}": uv for k, uv in enumerate(_uv_sets(mesh, layout))}
        first = weld(*columns.values())
        primitives = [_primitive(document, columns, first[mesh.triangles]) | {"material": 0}]
        if len(each.other_triangles):
            primitives.append(_primitive(document, columns, first[each.other_triangles]))
        index = document.add("meshes", {"name": each.name, "primitives": primitives})
        node: dict[str, Any] = {"name": each.name, "mesh": index}
        if not np.array_equal(each.part.matrix, np.eye(4)):
            node["matrix"] = matrix_to_gltf(each.part.matrix).T.ravel().tolist()
        document.add("nodes", node)
    document.root["scene"] = document.add("scenes", {"nodes": list(range(len(objects)))})
    (pieces,) = to_files(document, Path("model.glb")).values()
    return b"".join(pieces)  # type: ignore[arg-type]


def _primitive(document: Document, columns: Mapping[str, Floats], triangles: Any) -> dict[str, Any]:
    used, numbers = np.unique(triangles, return_inverse=True)
    attributes = {
        name: add_vectors(document, values[used], bounded=name == "POSITION")
        for name, values in columns.items()
    }
    return {"attributes": attributes, "indices": add_indices(document, numbers.reshape(-1, 3))}
