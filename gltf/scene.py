"""Where a glTF's meshes are in the world."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..edsl.errors import ShadeloomError
from ..geometry.mesh import Mesh
from ..geometry.topology import Array, unit
from .accessors import read_floats
from .axes import matrix_to_blender
from .document import Document
from .geometry import read_attribute, read_geometry, to_mesh
from .limits import check_triangles
from .schema import Json, Malformed

_AT_REST = {"translation": (0.0, 0.0, 0.0), "rotation": (0.0, 0.0, 0.0, 1.0), "scale": (1.0,) * 3}


class Instance(NamedTuple):
    """One primitive at one place, in Blender's axes. Instances share their Mesh."""

    name: str
    mesh: Mesh
    matrix: Array  # object to world
    material: int | None  # among the file's materials


class Placement(NamedTuple):
    """One use of one of the file's meshes."""

    name: str
    mesh: int
    matrix: Array  # object to world, in Blender's axes
    shown: bool  # whether it is in the default scene
    node: int


def read_scene(path: Path | str, *, trust_paths: bool = False) -> list[Instance]:
    """The triangles of the default scene, at rest: morphs and animation are not applied."""
    with naming(Path(path)):
        return instances(Document.load(Path(path), trust_paths))


def instances(document: Document) -> list[Instance]:
    """See `read_scene`."""
    shown = [place for place in placements(document) if place.shown]
    check_triangles(document.root, (place.mesh for place in shown))
    parts = {index: _parts(document, index) for index in {place.mesh for place in shown}}
    return [
        Instance(place.name, mesh, place.matrix, material)
        for place in shown
        for mesh, material in parts[place.mesh]
    ]


def placements(document: Document) -> list[Placement]:
    """Every use of a mesh, those in the default scene first."""
    nodes = document.all("nodes")
    world, tops = world_matrices(nodes)
    scenes = document.all("scenes")
    shown = set(scenes[document.root.get("scene", 0)].get("nodes", ()) if scenes else tops.values())
    found = [
        Placement(
            node.get("name") or f"node_{index}",
            node["mesh"],
            matrix,
            tops[index] in shown,
            index,
        )
        for index, node in enumerate(nodes)
        if "mesh" in node
        for matrix in matrix_to_blender(mesh_matrices(document, index, world))
    ]
    if not (np.abs([place.matrix for place in found]) < 1e18).all():
        raise Malformed("a node's transform is NaN or near infinity")
    return sorted(found, key=lambda place: not place.shown)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put a file's name before the errors about it."""
    try:
        yield
    except ShadeloomError as error:
        if str(path) not in error.message:
            error.message = f"{path.name}: {error.message}"
        raise


def _parts(document: Document, index: int) -> list[tuple[Mesh, int | None]]:
    if (geometry := read_geometry(document, index)) is None:
        return []
    mesh, _ = to_mesh(document, geometry, read_attribute(document, geometry, "TEXCOORD_0"), None)
    return [
        (mesh.select(geometry.owners == number), primitive.get("material"))
        for number, primitive in enumerate(geometry.primitives)
    ]


def world_matrices(nodes: list[Json]) -> tuple[dict[int, Array], dict[int, int]]:
    """Each node's matrix, and its topmost ancestor."""
    children = [child for node in nodes for child in node.get("children", ())]
    if len(set(children)) < len(children):
        raise Malformed("a node has two parents")
    world, tops, local = {}, {}, local_matrices(nodes)
    waiting = [(top, top, np.eye(4)) for top in set(range(len(nodes))).difference(children)]
    while waiting:
        index, top, parent = waiting.pop()
        world[index], tops[index] = parent @ local[index], top
        waiting += [(child, top, world[index]) for child in nodes[index].get("children", ())]
    if len(world) < len(nodes):
        raise Malformed("a node is its own ancestor")
    return world, tops


def mesh_matrices(document: Document, index: int, world: dict[int, Array]) -> Array:
    node = document.root["nodes"][index]
    if "skin" in node and (skin := document.root["skins"][node["skin"]])["joints"]:
        # A skinned mesh ignores its node. In the bind pose, every joint puts it in the same place.
        bind: Array = np.eye(4)[None]
        if "inverseBindMatrices" in skin:
            bind = read_floats(document, skin["inverseBindMatrices"], 16)[:1].reshape(-1, 4, 4)
        return np.asarray(world[skin["joints"][0]] @ bind.transpose(0, 2, 1))
    copies = node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})
    if not copies:
        return world[index][None]
    columns = [
        read_floats(document, copies[key.upper()], len(rest)) if key.upper() in copies else [rest]
        for key, rest in _AT_REST.items()
    ]
    if len({len(column) for column in columns} - {1}) > 1:
        raise Malformed(f"/nodes/{index} has instance attributes of different lengths")
    return np.asarray(world[index] @ compose(*map(np.asarray, columns)))


def local_matrices(nodes: list[Json]) -> Array:
    """Each node's own. They are made at once, since a crowd has very many."""
    parts = (
        np.array([node.get(key, rest) for node in nodes], np.float64).reshape(-1, len(rest))
        for key, rest in _AT_REST.items()
    )
    matrices = compose(*parts)
    for index, node in enumerate(nodes):
        if "matrix" in node:
            matrices[index] = np.array(node["matrix"], np.float64).reshape(4, 4).T
    return matrices


def compose(translation: Array, rotation: Array, scale: Array) -> Array:
    """Matrices from rows of translations, quaternions and scales."""
    quaternion = unit(rotation.astype(np.float64), _AT_REST["rotation"])[:, None]
    axis, w = quaternion[..., :3], quaternion[..., 3:]
    twice = 2 * np.cross(axis, np.eye(3))
    turned = np.eye(3) + w * twice + np.cross(axis, twice)  # the three axes, as rows
    linear = turned.transpose(0, 2, 1) * scale[:, None]
    matrices = np.tile(np.eye(4), (*np.broadcast_shapes(len(linear), len(translation)), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = linear, translation
    return matrices
