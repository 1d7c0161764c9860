"""Changes to a glTF's JSON alone, which also suit a file that is still being written."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Hashable, Mapping

import numpy as np

from .schema import Json, references

# Ends the name of a child that carries the mesh of an object which cannot hold one itself.
CARRIER = " (surface)"
# Names the accessor of a first UV set that a bake's has pushed aside, so it is no lightmap's.
REPLACED_UV = "UVs before the bake"
_DRACO = "KHR_draco_mesh_compression"


def fold_carriers(root: Json) -> None:
    """Give each object its mesh back and drop the child that carried it, where that is the same."""
    nodes, parents = root.get("nodes", []), {}
    scaling = {target.get("node") for target in _targets(root) if target["path"] == "scale"}
    for parent, node in enumerate(nodes):
        for index in list(node.get("children", ())):
            child = nodes[index]
            if CARRIER not in child.get("name", "") or "mesh" not in child or "mesh" in node:
                continue
            if "scale" in child:
                if len(node["children"]) > 1 or parent in scaling:
                    continue
                node["scale"] = np.multiply(node.get("scale", 1), child["scale"]).tolist()
            node["mesh"] = child["mesh"]
            node["children"].remove(index)
            parents[index] = parent
    if parents:
        _drop_nodes(root, parents)


def drop_leaves(root: Json, numbers: Collection[int]) -> None:
    """Take out nodes that have no children, and that nothing but their parents refer to."""
    if numbers:
        for name, key in (("nodes", "children"), ("scenes", "nodes")):
            for owner in (each for each in root.get(name, ()) if key in each):
                owner[key] = [each for each in owner[key] if each not in numbers]
        heir = next(each for each in range(len(root["nodes"])) if each not in numbers)
        _drop_nodes(root, dict.fromkeys(numbers, heir))


def join_animations(root: Json, names: Mapping[str, str]) -> None:
    """Rename these animations. One that then has the name of another becomes part of it."""
    animations = root.get("animations", [])
    for part in [each for each in animations if each.get("name") in names]:
        part["name"] = names[part["name"]]
        whole = next(
            (x for x in animations if x is not part and x.get("name") == part["name"]), None
        )
        if whole:
            before = len(whole["samplers"])
            whole["channels"] += [x | {"sampler": x["sampler"] + before} for x in part["channels"]]
            whole["samplers"] += part["samplers"]
            animations[:] = [each for each in animations if each is not part]


def merge_equal(root: Json, collection: str, key: Callable[[Json], Hashable] | None = None) -> None:
    """Keep the first of the items of a list that are equal, or whose keys are."""
    items = root.get(collection, [])
    places: dict[Hashable, int] = {}
    kept: list[Json] = []
    moved = []
    for item in items:
        moved.append(places.setdefault((key or _text)(item), len(places)))
        kept += [item] * (len(places) - len(kept))
    for owner, name, _ in list(references(root, collection)):
        owner[name] = moved[owner[name]]
    items[:] = kept


def rename_attributes(primitive: Json, names: Mapping[str, str | None]) -> None:
    """All at once, in its morph targets too. None drops one."""
    draco = primitive.get("extensions", {}).get(_DRACO, {}).get("attributes", {})
    for table in (primitive["attributes"], draco, *primitive.get("targets", ())):
        renamed = {new: value for old, value in table.items() if (new := names.get(old, old))}
        table.clear()
        table.update(renamed)


def mark_replaced_uv(root: Json, primitive: Json) -> None:
    """Before another set takes the place of its first."""
    if (index := primitive["attributes"].get("TEXCOORD_0")) is not None:
        root["accessors"][index]["name"] = REPLACED_UV


def hide_colors(primitive: Json) -> bool:
    """Keep vertex colours from tinting a primitive. They stay in the file, as _COLOR_n."""
    colors = [name for name in primitive["attributes"] if name.startswith("COLOR_")]
    for name in colors:
        rename_attributes(primitive, {name: free_name(primitive, f"_{name}")})
    return bool(colors)


def free_name(primitive: Json, wish: str) -> str:
    """The wished name, or else the same with the first number that no attribute has."""
    taken, stem = primitive["attributes"], wish.rpartition("_")[0]
    names = (wish, *(f"{stem}_{k}" for k in range(len(taken) + 1)))
    return next(name for name in names if name not in taken)


def pop_extra(item: Json, name: str) -> None:
    extras = item.get("extras")
    if isinstance(extras, dict) and extras.pop(name, None) is not None and not extras:
        del item["extras"]


def _text(item: Json) -> str:
    return json.dumps(item, sort_keys=True, default=str)


def _targets(root: Json) -> list[Json]:
    return [each["target"] for item in root.get("animations", ()) for each in item["channels"]]


def _drop_nodes(root: Json, heirs: dict[int, int]) -> None:
    kept = [index for index in range(len(root["nodes"])) if index not in heirs]
    moved = {old: new for new, old in enumerate(kept)}
    moved |= {index: moved[heir] for index, heir in heirs.items()}
    root["nodes"] = [root["nodes"][index] for index in kept]
    lists = (("nodes", "children"), ("scenes", "nodes"), ("skins", "joints"))
    for owner, key in ((item, key) for name, key in lists for item in root.get(name, ())):
        if indices := owner.pop(key, None):
            owner[key] = [moved[index] for index in indices]
    for owner in (*_targets(root), *root.get("skins", ())):
        for key in {"node", "skeleton"} & set(owner):
            owner[key] = moved[owner[key]]
