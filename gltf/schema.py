"""The parts of a glTF's JSON that are read or renumbered, and the check that they are well formed.

A path's steps are keys, `*` for each item of a list, or `?` for each value of an object. A key that
ends in `!` must be there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..edsl.errors import ShadeloomError

Json = dict[str, Any]
Place = tuple[Any, Any, str]  # a list or object, a key of it, and the JSON pointer to there

_PRIMITIVES = "meshes/*/primitives!/*"
_MESHOPT = [f"bufferViews/*/extensions/{maker}_meshopt_compression" for maker in ("EXT", "KHR")]

# For each list, the places that hold an index into it. No list refers to one above it.
REFERENCES: Mapping[str, tuple[str, ...]] = {
    "scenes": ("scene",),
    "nodes": ("scenes/*/nodes/*", "nodes/*/children/*", "skins/*/joints!/*"),
    "skins": ("nodes/*/skin",),
    "meshes": ("nodes/*/mesh",),
    "materials": (
        f"{_PRIMITIVES}/material",
        f"{_PRIMITIVES}/extensions/KHR_materials_variants/mappings/*/material",
    ),
    "textures": (),  # any "...Texture" of a material: see `references`
    "samplers": ("textures/*/sampler",),
    "images": ("textures/*/source", "textures/*/extensions/?/source"),
    "accessors": (
        f"{_PRIMITIVES}/attributes!/?",
        f"{_PRIMITIVES}/indices",
        f"{_PRIMITIVES}/targets/*/?",
        "skins/*/inverseBindMatrices",
        "animations/*/samplers/*/input",
        "animations/*/samplers/*/output",
        "nodes/*/extensions/EXT_mesh_gpu_instancing/attributes!/?",
    ),
    "bufferViews": (
        "accessors/*/bufferView",
        "accessors/*/sparse/indices!/bufferView!",
        "accessors/*/sparse/values!/bufferView!",
        "images/*/bufferView",
        f"{_PRIMITIVES}/extensions/KHR_draco_mesh_compression/bufferView",
    ),
    "buffers": ("bufferViews/*/buffer!", *(f"{each}/buffer!" for each in _MESHOPT)),
}

# Extensions whose indices are all listed above, and which leave the meaning of geometry alone.
_UNDERSTOOD = (
    "KHR_materials_",
    "KHR_texture_",
    "EXT_texture_",
    "KHR_lights_punctual",
    "KHR_mesh_quantization",
    "KHR_xmp_json_ld",
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
)


class Malformed(ShadeloomError):
    """A file breaks the glTF specification."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"not a valid glTF: {fault}. Export it again")


def is_understood(extension: str) -> bool:
    """Whether a file that uses this extension can be rearranged freely."""
    return extension.startswith(_UNDERSTOOD)


def places(root: Any, path: str, pointer: str = "") -> Iterator[Place]:
    """Every place that a path leads to."""
    step, _, rest = path.partition("/")
    if not isinstance(root, list if step == "*" else dict):
        raise Malformed(f"{pointer or 'it'} must be {'a list' if step == '*' else 'an object'}")
    keys: Any
    if step in "*?":
        keys = range(len(root)) if step == "*" else list(root)
    elif (key := step.rstrip("!")) in root:
        keys = (key,)
    elif step.endswith("!"):
        raise Malformed(f"{pointer}/{key} is missing")
    else:
        return
    for key in keys:
        if rest:
            yield from places(root[key], rest, f"{pointer}/{key}")
        else:
            yield root, key, f"{pointer}/{key}"


def references(root: Json, collection: str) -> Iterator[Place]:
    """Every place that holds an index into one of the file's lists."""
    for path in REFERENCES[collection]:
        yield from places(root, path)
    if collection == "textures":
        for holder in ("", "pbrMetallicRoughness/", "extensions/?/"):
            for owner, key, pointer in places(root, f"materials/*/{holder}?"):
                if not key.endswith("Texture"):
                    continue
                if "extensions" not in holder or "/KHR_materials_" in pointer:
                    yield from places(owner[key], "index!", pointer)
                elif isinstance(owner[key], dict):  # A stranger's may be anything.
                    yield from places(owner[key], "index", pointer)


def check(root: Any) -> None:
    """Refuse JSON that the rest of this package could trip over. Integers become ints."""
    for (wanted, accepts), paths in _FIELDS:
        for path in paths.split():
            for owner, key, pointer in places(root, path):
                if not (accepts(owner[key]) or accepts(_made_int(owner, key))):
                    raise Malformed(f"{pointer} must be {wanted}")
    for collection in REFERENCES:
        count = len(root.get(collection, ()))
        for owner, key, pointer in references(root, collection):
            if not (_is_count(_made_int(owner, key)) and owner[key] < count):
                raise Malformed(f"{pointer} must be the index of one of the {count} {collection}")


_Kind = tuple[str, Callable[[Any], bool]]


def _made_int(owner: Any, key: Any) -> Any:
    """glTF allows an integer to be written as 4.0 or 4e0."""
    if type(owner[key]) is float and owner[key].is_integer():
        owner[key] = int(owner[key])
    return owner[key]


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 1 << 53


def _one_of(*choices: Any) -> _Kind:
    wanted = f"one of {', '.join(map(str, choices))}"
    return wanted, lambda value: type(value) is type(choices[0]) and value in choices


def _numbers(count: int) -> _Kind:
    def accepts(value: Any) -> bool:
        sized = isinstance(value, list) and len(value) == count
        return sized and all(type(item) in (int, float) and abs(item) < 3e38 for item in value)

    return f"{count} numbers", accepts


_OBJECT: _Kind = ("an object", lambda value: isinstance(value, dict))
_FIELDS: tuple[tuple[_Kind, str], ...] = (
    (_OBJECT, " ".join(f"{name}/*" for name in REFERENCES)),
    (
        ("text", lambda value: isinstance(value, str)),
        """asset!/version! extensionsUsed/* extensionsRequired/* buffers/*/uri images/*/uri
        images/*/mimeType images/*/name meshes/*/name nodes/*/name materials/*/name
        animations/*/channels!/*/target!/path!""",
    ),
    (
        ("a whole number", _is_count),
        """buffers/*/byteLength! bufferViews/*/byteOffset bufferViews/*/byteLength!
        bufferViews/*/byteStride accessors/*/byteOffset accessors/*/count!
        accessors/*/sparse/count! accessors/*/sparse/indices/byteOffset
        accessors/*/sparse/values/byteOffset animations/*/channels!/*/target!/node""",
    ),
    (
        ("a whole number", _is_count),
        " ".join(
            f"{each}/{key}"
            for each in _MESHOPT
            for key in ("byteOffset", "byteLength!", "byteStride!", "count!")
        ),
    ),
    (_one_of("ATTRIBUTES", "TRIANGLES", "INDICES"), " ".join(f"{x}/mode!" for x in _MESHOPT)),
    (_one_of(True, False), "accessors/*/normalized materials/*/doubleSided"),
    (_one_of(5120, 5121, 5122, 5123, 5125, 5126), "accessors/*/componentType!"),
    (_one_of(5121, 5123, 5125), "accessors/*/sparse/indices/componentType!"),
    (_one_of("SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"), "accessors/*/type!"),
    (_one_of(*range(7)), f"{_PRIMITIVES}/mode"),
    (_OBJECT, "bufferViews/*/extensions materials/*/normalTexture/extensions/?"),
    (
        ("a number", lambda value: type(value) in (int, float) and abs(value) < 1e308),
        "accessors/*/min/* accessors/*/max/*",
    ),
    (_numbers(3), "nodes/*/translation nodes/*/scale"),
    (_numbers(4), "nodes/*/rotation"),
    (_numbers(16), "nodes/*/matrix"),
)
