"""Giving each node of an instanced mesh the variant and the tint that its place has.

It is done to the file, where all kinds of instancing have become the same. A place is known by
where it puts one point of the mesh.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.topology import Array
from ...gltf import tidy
from ...gltf.axes import matrix_to_blender
from ...gltf.scene import world_matrices
from ...gltf.schema import Json
from ...plan.copies import COLOR, EMISSION, METALLIC, ROUGHNESS
from ..scene.copies import nearest

_OFF_CENTRE = np.array([0.031, 0.057, 0.083])  # of a mesh's size, so that turns differ too
_TINT_STEPS = 500  # of the root of a tint


class Look(NamedTuple):
    """A variant of a mesh, and the copies that show it."""

    mesh: str  # its temporary name. Unless it is the first, a spare node has that name too.
    size: float
    matrices: Array
    tints: Mapping[str, Array]  # by the temporary name of a material


def drop_spares(root: Json, families: Sequence[Sequence[Look]]) -> None:
    """Take out the nodes that have only brought variants into the file."""
    names = {look.mesh for family in families for look in family[1:]}
    nodes = enumerate(root.get("nodes", ()))
    tidy.drop_leaves(root, {number for number, node in nodes if node.get("name") in names})


def give_looks(root: Json, families: Sequence[Sequence[Look]], is_y_up: bool) -> dict[int, int]:
    """Gives, for each tinted material, its number among those of its name."""
    if not families:
        return {}
    nodes, tinter = root.get("nodes", []), _Tinter(root)
    numbers = {mesh.get("name"): number for number, mesh in enumerate(root.get("meshes", ()))}
    world, users = world_matrices(nodes)[0], dict[int, list[int]]()
    for number, node in enumerate(nodes):
        users.setdefault(node.get("mesh", -1), []).append(number)
    for family in families:
        looks = [look for look in family if look.mesh in numbers]
        if not (own := users.get(numbers.get(family[0].mesh, -2))):
            continue
        point, matrices = (*_OFF_CENTRE * looks[0].size, 1), np.array([world[k] for k in own])
        matrices = matrix_to_blender(matrices) if is_y_up else matrices
        places = np.concatenate([look.matrices for look in looks]) @ point
        copies = [(look, row) for look in looks for row in range(len(look.matrices))]
        for number, found in zip(
            own, nearest((matrices @ point)[:, :3], places[:, :3]), strict=True
        ):
            look, row = copies[found]
            tints = {name: each[row] for name, each in look.tints.items()}
            nodes[number]["mesh"] = tinter.mesh(numbers[look.mesh], tints)
    return tinter.ranks


class _Tinter:
    """Tinted meshes share their vertices, and tinted materials their textures."""

    def __init__(self, root: Json) -> None:
        self._root = root
        self._untinted: dict[int, Json] = {}
        self._meshes: dict[tuple[int, ...], int] = {}
        self._materials: dict[tuple[int, bytes], int] = {}
        self._counts: dict[int, int] = {}
        self.ranks: dict[int, int] = {}

    def mesh(self, number: int, tints: Mapping[str, Array]) -> int:
        meshes = self._root["meshes"]
        is_first = number not in self._untinted
        plain = self._untinted.setdefault(number, meshes[number])
        worn = [self._material(each.get("material", -1), tints) for each in plain["primitives"]]
        if (key := (number, *worn)) not in self._meshes:
            made = copy.deepcopy(plain)
            for primitive, material in zip(made["primitives"], worn, strict=True):
                primitive.update({"material": material} if material >= 0 else {})
            self._meshes[key] = number if is_first else len(meshes)
            meshes[self._meshes[key] : self._meshes[key] + 1] = [made]
        return self._meshes[key]

    def _material(self, number: int, tints: Mapping[str, Array]) -> int:
        materials = self._root.get("materials", [])
        if number < 0 or (tint := tints.get(materials[number].get("name"))) is None:
            return number
        steps = np.rint(np.sqrt(tint.clip(0, 1)) * _TINT_STEPS)
        if (steps == _TINT_STEPS).all():
            return number
        if (key := (number, steps.tobytes())) not in self._materials:
            self._materials[key] = len(materials)
            self._counts[number] = self.ranks[len(materials)] = self._counts.get(number, 0) + 1
            materials.append(_tinted(materials[number], np.square(steps / _TINT_STEPS)))
        return self._materials[key]


def _tinted(material: Json, tint: Array) -> Json:
    made = copy.deepcopy(material)
    core = made.setdefault("pbrMetallicRoughness", {})
    for owner, name, default, factor in (
        (core, "baseColorFactor", 1, (*tint[COLOR], 1)),
        (made, "emissiveFactor", 0, tint[EMISSION]),
        (core, "roughnessFactor", 1, tint[ROUGHNESS]),
        (core, "metallicFactor", 1, tint[METALLIC]),
    ):
        if np.min(factor) < 1:
            owner[name] = np.multiply(owner.get(name, default), factor).round(6).tolist()
    return made
