"""Dropping what a rewrite has left without a use."""

from __future__ import annotations

import json
from collections.abc import Collection

import numpy as np

from ..files.png import encode_png
from .document import Document, remove_extension
from .schema import Json, is_understood, references

_PRUNED = ("materials", "textures", "samplers", "images", "accessors", "bufferViews")


def prune(document: Document) -> None:
    """Drop what was in use when the file was read and no longer is.

    An unknown extension may hold indices that cannot be found, so beside one nothing is renumbered:
    data is emptied where it stands.
    """
    root = document.root
    declare_extensions(root)
    if all(is_understood(name) for name in root.get("extensionsUsed", ())):
        for collection in _PRUNED:
            _remove(document, collection, _orphans(document, collection))
    else:
        _empty(document)
    declare_extensions(root)
    document.note_references()


def prune_all(document: Document) -> None:
    """Drop all that has no use, whether or not it had one. Every extension must be understood."""
    _remove(document, "meshes", set(range(len(document.all("meshes")))) - document.in_use("meshes"))
    for name in _PRUNED:
        document.referenced[name] = set(range(len(document.all(name))))
    prune(document)


def take_out(document: Document, nodes: Collection[int]) -> set[int]:
    """Leave these nodes without their meshes. Returns the meshes that no node then shows.

    The nodes stay, for their children and animation.
    """
    meshes = {document.root["nodes"][node].pop("mesh") for node in nodes}
    for node in (document.root["nodes"][index] for index in nodes):
        for key in ("skin", "weights"):
            node.pop(key, None)
        remove_extension(node, "EXT_mesh_gpu_instancing")
    for animation in document.all("animations"):
        animation["channels"] = [
            channel
            for channel in animation["channels"]
            if channel["target"]["path"] != "weights" or channel["target"].get("node") not in nodes
        ]
    if playing := [each for each in document.root.pop("animations", ()) if each["channels"]]:
        document.root["animations"] = playing
    return meshes - document.in_use("meshes")


def drop_meshes(document: Document, unused: set[int]) -> None:
    """Drop meshes that no node shows, unless an unknown extension may hold their numbers."""
    if all(is_understood(name) for name in document.root.get("extensionsUsed", ())):
        _remove(document, "meshes", unused)


def _orphans(document: Document, collection: str) -> set[int]:
    return document.referenced[collection] - document.in_use(collection)


def _remove(document: Document, collection: str, orphans: set[int]) -> None:
    items = document.all(collection)
    kept = [index for index in range(len(items)) if index not in orphans]
    new_index = {old: new for new, old in enumerate(kept)}
    for owner, key, _ in list(references(document.root, collection)):
        owner[key] = new_index[owner[key]]
    items[:] = [items[index] for index in kept]
    if collection == "bufferViews":
        document.views = [document.views[index] for index in kept]
    if not items:
        document.root.pop(collection, None)


def _empty(document: Document) -> None:
    root = document.root
    # Follow the loss down from the materials on a view of the file without the unused parts.
    remaining = dict(root)
    for collection in ("materials", "textures", "images"):
        used = {owner[key] for owner, key, _ in references(remaining, collection)}
        lost = document.referenced[collection] - used
        remaining[collection] = [x for k, x in enumerate(document.all(collection)) if k not in lost]
    # Only a texture's plain source may become a PNG.
    lost &= {texture.get("source") for texture in document.all("textures")}
    for index in sorted(lost):
        pixel = document.add_view(encode_png(np.full((1, 1, 3), 255, np.uint8)))
        root["images"][index] = {"mimeType": "image/png", "bufferView": pixel}
    for index in _orphans(document, "accessors"):
        root["accessors"][index] = {"componentType": 5126, "count": 1, "type": "SCALAR"}
    for index in _orphans(document, "bufferViews"):
        root["bufferViews"][index] = {"buffer": 0, "byteLength": 1}
        document.views[index] = memoryview(b"\0")


def declare_extensions(root: Json) -> None:
    """List the extensions of new materials, and strike those whose last use has gone."""
    added = {name for item in root.get("materials", ()) for name in item.get("extensions", ())}
    lists = ("extensionsUsed", "extensionsRequired")
    declared = dict.fromkeys([*root.get(lists[0], ()), *sorted(added)])
    removable = {
        name
        for name in declared
        if name.startswith(("KHR_materials_", "KHR_texture_", "EXT_texture_"))
        or name.endswith(("_mesh_compression", "_gpu_instancing"))
    }
    if removable - added:
        text = json.dumps({key: root[key] for key in root if key not in (*lists, "buffers")})
        declared = {n: None for n in declared if n not in removable or f'"{n}": {{' in text}
    for key, names in zip(lists, (declared, root.get(lists[1], ())), strict=True):
        root[key] = [name for name in names if name in declared]
        if not root[key]:
            del root[key]
