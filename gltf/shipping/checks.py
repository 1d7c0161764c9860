"""Refusing a malformed file before any transform can trip over it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..document import Document
from ..geometry import read_triangles
from ..scene import world_matrices
from ..schema import Json, Malformed, places, references

_Kind = tuple[str, Callable[[Any], bool]]
_MATERIALS = "materials/*/extensions/KHR_materials_"
_WIDTHS = {"NORMAL": (3,), "TANGENT": (3, 4), "TEXCOORD": (2,), "COLOR": (3, 4), "WEIGHTS": (4,)}


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e30


def _numbers(count: int) -> _Kind:
    return (
        f"{count} numbers",
        lambda x: type(x) is list and len(x) == count and all(map(_is_number, x)),
    )


_NUMBER: _Kind = ("a number", _is_number)
_TRANSFORM = "extensions/KHR_texture_transform"
_OF_A_TEXTURE = (
    (_NUMBER, f"texCoord {_TRANSFORM}/texCoord {_TRANSFORM}/rotation"),
    (_numbers(2), f"{_TRANSFORM}/offset {_TRANSFORM}/scale"),
)
_OF_THE_FILE = (
    (
        _NUMBER,
        f"""materials/*/alphaCutoff materials/*/pbrMetallicRoughness/roughnessFactor
        {_MATERIALS}specular/specularFactor {_MATERIALS}transmission/transmissionFactor
        {_MATERIALS}emissive_strength/emissiveStrength samplers/*/wrapS samplers/*/wrapT""",
    ),
    (("a number from 0 up", lambda x: _is_number(x) and x >= 0), f"{_MATERIALS}ior/ior"),
    (_numbers(3), f"materials/*/emissiveFactor {_MATERIALS}specular/specularColorFactor"),
    (_numbers(4), "materials/*/pbrMetallicRoughness/baseColorFactor"),
    (("a whole number", lambda x: type(x) is int), "animations/*/samplers!/*/output!"),
)


def check_texture_places(root: Json) -> None:
    """The UV set and the transform of each use of a texture."""
    for info, _, pointer in references(root, "textures"):
        _check(info, _OF_A_TEXTURE, pointer.removesuffix("/index"))


def check_for_shipping(document: Document) -> None:
    """What a bake leaves unread, and so has not checked."""
    root = document.root
    world_matrices(document.all("nodes"))  # which refuses loops
    check_texture_places(root)
    _check(root, _OF_THE_FILE, "")
    for number, animation in enumerate(document.all("animations")):
        is_sampler: _Kind = ("a sampler's index", range(len(animation["samplers"])).__contains__)
        _check(animation, [(is_sampler, "channels/*/sampler!")], f"/animations/{number}")
    is_node: _Kind = ("a node's index", range(len(document.all("nodes"))).__contains__)
    _check(root, [(is_node, "animations/*/channels/*/target/node skins/*/skeleton")], "")
    _check(root, [(("above 0", lambda count: count > 0), "accessors/*/count")], "")
    for number, mesh in enumerate(document.all("meshes")):
        for primitive in mesh["primitives"]:
            if "POSITION" in primitive["attributes"]:
                read_triangles(document, primitive, number)
            for name, index in primitive["attributes"].items():
                widths = _WIDTHS.get(name.partition("_")[0], ())
                if widths and root["accessors"][index]["type"] not in (f"VEC{x}" for x in widths):
                    raise Malformed(f"/meshes/{number} has a {name} of the wrong type")


def _check(owner: Json, fields: Any, at: str) -> None:
    for (wanted, accepts), paths in fields:
        for path in paths.split():
            for holder, key, pointer in places(owner, path, at):
                if not accepts(holder[key]):
                    raise Malformed(f"{pointer} must be {wanted}")
