"""The buffer and the images beside a model: which of those already there it may replace."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from ..files.image_formats import suffix_of
from ..files.inputs import Inputs
from ..files.ownership import Names, inspect, listing, seems_unchanged, unchanged
from ..files.writing import Content
from .document import CHUNK_HEADER, GLB_HEADER, Document
from .schema import Json
from .uris import uris_of

MESH_MAPS = "meshMaps"  # in a material's extras
_RECORD = "sideFileDigests"  # in the asset's extras
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def names_beside(path: Path, inputs: Inputs) -> Names:
    """Free are the unedited files of the model that is replaced, unless another one shows them."""
    own, shown = _own_files(path), list[str]()
    for name in listing(path.parent) if own else ():
        if name.lower().endswith((".gltf", ".glb")) and path.with_name(name) not in Inputs([path]):
            with suppress(*_UNREADABLE):
                shown += _named(json.loads(_text(path.with_name(name))))
    return Names(path.parent, own, inputs, shown)


def mesh_map_files(
    document: Document, path: Path, names: Names
) -> tuple[Document, dict[Path, Content]]:
    """The files of its mesh maps, and the document with materials that name them."""
    files: dict[Path, Content] = {}
    document = document.copy() if document.mesh_maps else document
    for name, data in document.mesh_maps.items():
        suffix = suffix_of(data)
        file = path.with_name(names.claim(f"{path.stem}_{name}", [suffix]) + suffix)
        files[file] = data
        for entries in _mesh_map_entries(document.root):
            entries[name]["uri"] = quote(file.name, errors="surrogateescape")
    return document, files


def with_record(asset: Json, digests: Mapping[str, str]) -> Json:
    """The asset with these digests of side files, in place of any that it had."""
    extras = asset.get("extras", {})
    if not isinstance(extras, dict) or not (digests or _RECORD in extras):
        return asset
    extras = {key: value for key, value in extras.items() if key != _RECORD}
    extras |= {_RECORD: dict(digests)} if digests else {}
    rest = {key: value for key, value in asset.items() if key != "extras"}
    return rest | ({"extras": extras} if extras else {})


def _own_files(path: Path) -> list[str]:
    with suppress(*_UNREADABLE):
        root = json.loads(text := _text(path))
        if isinstance(extras := root["asset"].get("extras"), dict) and _RECORD in extras:
            return unchanged(path.parent, extras[_RECORD])
        # Without a record, the layout of its text tells a file of Shadeloom's.
        if text == json.dumps(root, indent=1).encode() + b"\n":
            ours = (x for x in _named(root) if x.startswith((f"{path.stem}_", f"{path.stem}.bin")))
            return [name for name in ours if seems_unchanged(path.parent / name, path)]
    return []


def _named(root: Json) -> list[str]:
    maps = (entry["uri"] for entries in _mesh_map_entries(root) for entry in entries.values())
    uris = [*uris_of(root), *maps]
    return [unquote(uri, errors="surrogateescape").removeprefix("./") for uri in uris]


def _mesh_map_entries(root: Json) -> list[Json]:
    extras = (material.get("extras") for material in root.get("materials", ()))
    return [each[MESH_MAPS] for each in extras if isinstance(each, dict) and MESH_MAPS in each]


def _text(path: Path) -> bytes:
    """A model's JSON."""
    head = inspect(path, first=(start := GLB_HEADER.size + CHUNK_HEADER.size))
    if head[:4] != b"glTF" or len(head) < start:
        return inspect(path)
    return inspect(path, first=start + CHUNK_HEADER.unpack_from(head, GLB_HEADER.size)[0])[start:]
