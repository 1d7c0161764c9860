"""Which of a material's maps depend on nothing but images that are read at one place.

Such a map needs no bake on the surface. It is made once, in the images' own space, and a viewer
repeats it as the nodes did.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..edsl.lib.bsdf import dielectric, mix_shader, principled_bsdf
from ..edsl.lib.flatten import flatten
from ..edsl.lib.image_textures import image_texture
from ..edsl.lib.normals import normal_map
from ..edsl.types.basic_types import Color
from .coordinates import Coordinates, coordinates_of
from .expression import SURFACE, Call, Expr, Items, Rise, Routine, Table, call, in_order

# The maps that an argument of a shader reaches. Any other may reach all.
_IN_ANY_MIX = {
    "normal": ("normal", "clearcoat_normal"),
    "coat_normal": ("clearcoat_normal",),
    "roughness": ("orm",),
    "occlusion": ("orm",),
}
_IN_ONE_PRINCIPLED = {
    **_IN_ANY_MIX,
    **dict.fromkeys(("base_color", "alpha"), ("base_color",)),
    **dict.fromkeys(("emission", "emission_strength"), ("emission",)),
    **dict.fromkeys(("specular_level", "specular_tint"), ("specular",)),
    **dict.fromkeys(("coat", "coat_roughness"), ("clearcoat",)),
    "metallic": ("orm",),
}
_DIRECTED = {"normal", "clearcoat_normal", "anisotropy"}
_UV = SURFACE.field("uv")


class Lookup(NamedTuple):
    """How an image is read."""

    coordinates: Coordinates
    wrap: str
    is_nearest: bool


@dataclass(frozen=True, eq=False)
class ImageSpace:
    """`result` gives these maps, on a square whose UVs are the images'."""

    lookup: Lookup
    maps: frozenset[str]
    result: Expr
    tangent_uvs: frozenset[str]  # the UV maps that its Normal Maps name
    has_curves: bool  # whether it may be sharper than its images


class _Argument(NamedTuple):
    owner: Call
    name: str  # empty if it is given by position
    value: Expr


def image_spaces(result: Expr, maps: frozenset[str]) -> tuple[list[ImageSpace], bool]:
    """Of a result that still has its Rises, and whether they hold all that varies in it.

    If they do, the first has each of `maps` that no other has.
    """
    result = _inlined(result, {}, {})
    if not _is_shader(result):
        return [], False
    arguments, lookups = (
        [each for each in _arguments(result) if each.value.varies],
        _lookups(result),
    )
    lobes = {each.key: each for each in in_order([result]) if _is_shader(each)}
    functions = [getattr(each, "function", None) for each in lobes.values()]
    table = _IN_ONE_PRINCIPLED if functions == [principled_bsdf, flatten] else _IN_ANY_MIX
    by_map: dict[str, set[Lookup | None]] = {}
    for each in arguments:
        for name in table.get(each.name, maps):
            by_map.setdefault(name, set()).update(lookups[each.value.key])
    directed = set[Lookup | None]().union(*(by_map.get(name, ()) for name in _DIRECTED))
    if any("anisotropy" in each.names for each in lobes.values() if isinstance(each, Call)):
        directed.add(None)
    by_map |= dict.fromkeys(_DIRECTED & by_map.keys(), directed)  # A primitive has one tangent.
    owners = {name: next(iter(found)) for name, found in by_map.items() if len(found) == 1}
    owned = {name: lookup for name, lookup in sorted(owners.items()) if lookup}
    is_whole = bool(owned) and len(owned) == len(by_map)
    if is_whole:
        owned = dict.fromkeys(maps, next(iter(owned.values()))) | owned
    spaces = []
    for lookup in dict.fromkeys(owned.values()):
        foreign = [each for each in arguments if lookups[each.value.key] != {lookup}]
        own = frozenset(name for name in owned if owned[name] == lookup)
        spaces.append(_space(lookup, own, result, foreign))
    return spaces, is_whole


def _space(
    lookup: Lookup, maps: frozenset[str], result: Expr, foreign: list[_Argument]
) -> ImageSpace:
    dropped, tangent_uvs = {(each.owner.key, each.name) for each in foreign}, set()
    new: dict[str, Expr] = {}
    for expr in in_order([result]):
        parts = [new[part.key] for part in expr.parts]
        if not isinstance(expr, Call):
            new[expr.key] = expr.rebuilt(parts)
            continue
        positional, named = expr.split(parts)
        if (expr.key, "base_color") in dropped:
            named["base_color"] = call(Color, 0.8)
        named = {
            k: v for k, v in named.items() if k == "base_color" or (expr.key, k) not in dropped
        }
        if expr.function is image_texture:
            positional = [positional[0], _UV]
        elif expr.function is normal_map:
            tangent_uvs.add(getattr(named.pop("uv_map", None), "value", ""))
        new[expr.key] = Call(expr.function, positional, named)
    flat = new[result.key]
    every = list(in_order([flat]))
    is_mapped = any(getattr(each, "function", None) is normal_map for each in every)
    has_curves = any(isinstance(each, Table) for each in every)
    return ImageSpace(lookup, maps, flat, frozenset(tangent_uvs if is_mapped else ()), has_curves)


def _is_shader(expr: Expr) -> bool:
    function = getattr(expr, "function", None)
    if function is operator.add:
        return _is_shader(expr.parts[0])
    is_lobe = getattr(function, "__name__", "").endswith("_bsdf")
    return is_lobe or function in (flatten, mix_shader, dielectric)


def _arguments(result: Expr) -> Iterator[_Argument]:
    """Of each shader, those that are no shaders."""
    for expr in in_order([result]):
        if isinstance(expr, Call) and _is_shader(expr):
            positional, named = expr.split(expr.parts)
            for name, value in (*(("", each) for each in positional), *named.items()):
                if not _is_shader(value) and value.key != SURFACE.key:
                    yield _Argument(expr, name, value)


def _lookups(result: Expr) -> dict[str, frozenset[Lookup | None]]:
    """By key, how each expression reads images. None is for anything else that varies."""
    found: dict[str, frozenset[Lookup | None]] = {}
    for expr in in_order([result]):
        function, parts = getattr(expr, "function", None), expr.parts
        if isinstance(expr, Call) and function is image_texture and expr.varies:
            options = {k: getattr(v, "value", None) for k, v in expr.split(parts)[1].items()}
            at, wrap = coordinates_of(parts[1]), str(options["wrap"])
            is_held = at and wrap != "clip"
            lookup = Lookup(at, wrap, options["filter"] == "nearest") if at and is_held else None
            found[expr.key] = frozenset([lookup])
        elif isinstance(expr, Call) and function is normal_map and "space" not in expr.names:
            found[expr.key] = frozenset().union(*(found[each.key] for each in parts[1:])) or _OTHER
        elif expr.key == SURFACE.key or isinstance(expr, Rise):
            found[expr.key] = _OTHER
        else:
            found[expr.key] = frozenset().union(*(found[each.key] for each in parts))
    return found


_OTHER: frozenset[Lookup | None] = frozenset([None])


def _inlined(root: Expr, given: Mapping[str, Expr], calls: dict[str, Expr]) -> Expr:
    """With the nodes of each group in place of its call."""
    new = dict(given)
    for expr in in_order([root], stop=given):
        if expr.key in new:
            continue
        made: Any = expr.rebuilt([new[part.key] for part in expr.parts])
        function = getattr(made, "function", None)
        if isinstance(function, Routine):
            if made.key not in calls:
                keys = (each.key for each in function.parameters)
                calls[made.key] = _inlined(
                    function.result, dict(zip(keys, made.parts, strict=True)), calls
                )
            made = calls[made.key]
        elif function is operator.getitem and isinstance(made.parts[0], Items):
            made = made.parts[0].parts[made.parts[1].value]
        new[expr.key] = made
    return new[root.key]
