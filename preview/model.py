"""A glTF file as a Scene."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.tangents import build_mesh
from ..geometry.topology import Array
from ..gltf.document import Document
from ..gltf.model_looks import ModelLook, ModelLooks
from ..gltf.scene import instances, naming
from .scene import Piece, Scene


def read_model(path: Path | str, *, trust_paths: bool = False) -> Scene:
    """The default scene of a .glb or a .gltf, at rest, with its own materials.

    With `trust_paths`, its URIs may name files outside its folder.
    """
    with naming(Path(path)):
        document = Document.load(Path(path), trust_paths)
        shown, looks = instances(document), ModelLooks(document)
        dressed: dict[Mesh, Piece] = {}
        for instance in shown:
            if instance.mesh not in dressed:
                dressed[instance.mesh] = _textured_piece(
                    instance.mesh, looks.get(instance.material)
                )
        pieces = [dressed[each.mesh]._replace(matrix=each.matrix) for each in shown]
        return Scene(pieces, list(looks.warnings))


def _uv(mesh: Mesh, number: int) -> Array:
    return mesh.attributes.get(f"TEXCOORD_{number}", np.zeros((len(mesh.positions), 2)))


def _textured_piece(mesh: Mesh, material: ModelLook) -> Piece:
    look, uv_sets = material
    if "normal" in look.textures and (number := uv_sets[look.textures["normal"].uv_set]):
        uv = np.nan_to_num(_uv(mesh, number), posinf=0, neginf=0)
        shape = mesh.triangles, mesh.positions, mesh.normals
        mesh, _ = build_mesh(*shape, uv, attributes=mesh.attributes)
    color = mesh.attributes.get("COLOR_0", np.ones((len(mesh.positions), 4)))
    return Piece(mesh, np.eye(4), look, np.hstack([_uv(mesh, n) for n in uv_sets]), color)
