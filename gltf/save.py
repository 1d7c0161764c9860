"""A document as a .glb, or as a .gltf with its buffer and images beside it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pygltflib

from ..edsl.errors import ShadeloomError
from ..files.inputs import Inputs
from ..files.ownership import Names, digest, taking_turns
from ..files.writing import Content, safe_name, write_files
from ..naming import distinct_names
from .compressed_views import MESHOPT, compression_of
from .document import CHUNK_HEADER, GLB_HEADER, Document
from .schema import Json, Malformed
from .side_files import mesh_map_files, names_beside, with_record

_ALIGNMENT = 8  # glTF asks for 4, and EXT_structural_metadata for 8
_EMPTIED = memoryview(b"\0")
_MAX_GLB = 0xFFFFFFFF
_IMAGE_TYPES = (  # by a mark within the first bytes
    (b"\x89PNG", "image/png", ".png"),
    (b"\xff\xd8\xff", "image/jpeg", ".jpg"),
    (b"WEBP", "image/webp", ".webp"),
    (b"KTX 20", "image/ktx2", ".ktx2"),
    (b"ftypavi", "image/avif", ".avif"),
)

Data = bytes | memoryview


def save(document: Document, path: Path) -> tuple[list[Path], list[str]]:
    """Write a model whole or not at all. Gives its files, and notes on those beside it."""
    with taking_turns(path.parent):
        names = names_beside(path, Inputs(document.inputs))
        written = write_files(to_files(document, path, names))
        return written, names.remove_leftovers(written)


def to_files(document: Document, path: Path, names: Names | None = None) -> dict[Path, Content]:
    """The files to write for a path that ends in .glb or .gltf."""
    if path.suffix.lower() not in (".glb", ".gltf"):
        raise ShadeloomError(f"cannot write {path}: a model's name must end in .glb or .gltf")
    names = names or names_beside(path, Inputs(document.inputs))
    document, files = mesh_map_files(document, path, names)
    if path.suffix.lower() == ".glb":
        return files | {path: _glb_pieces(document, files)}
    root, views, images = _detached(document)

    def beside(stem: str, suffix: str) -> Path:
        return path.with_name(names.claim(stem, [suffix]) + suffix)

    labels = distinct_names(safe_name(image.get("name") or "image") for image in images)
    for image, label in zip(images, labels, strict=True):
        data = image_data(document, image)
        file = beside(f"{path.stem}_{label}", image_type(image, data)[1])
        files[file], image["uri"] = bytes(data), quote(file.name, errors="surrogateescape")
        if (view := image.pop("bufferView", None)) is not None:
            views[view] = _EMPTIED
    while views and views[-1] is _EMPTIED:  # Removing any but the last would renumber the others.
        views.pop()
    if blob := _join_views(root, views):
        files[file := beside(path.stem, ".bin")] = blob
        root["buffers"][0]["uri"] = quote(file.name, errors="surrogateescape")
    root["asset"] = with_record(root["asset"], {file.name: digest(x) for file, x in files.items()})
    return files | {path: json.dumps(root, indent=1, allow_nan=False).encode() + b"\n"}


def saved_size(document: Document, path: Path) -> int:
    """The bytes of all the files that `save` would write."""
    files: dict[Path, Any] = to_files(document, path)
    return sum(len(x) if isinstance(x, bytes) else sum(map(len, x)) for x in files.values())


def _glb_pieces(document: Document, beside: Mapping[Path, Content]) -> list[Data]:
    """One file that holds all that glTF has a place for."""
    root, views, images = _detached(document)
    root["asset"] = with_record(root["asset"], {file.name: digest(x) for file, x in beside.items()})
    for image in images:
        if "uri" in image:
            data = image_data(document, image)
            del image["uri"]
            image |= {"mimeType": image_type(image, data)[0], "bufferView": len(views)}
            root["bufferViews"] = [*root.get("bufferViews", ()), {}]
            views.append(data)
    blob = _join_views(root, views)
    text = json.dumps(root, separators=(",", ":"), allow_nan=False).encode()
    text += b" " * (-(len(text) + GLB_HEADER.size + 2 * CHUNK_HEADER.size) % _ALIGNMENT)
    chunks: list[tuple[bytes, list[Data]]] = [(b"JSON", [text])]
    if blob:
        chunks.append((b"BIN\0", blob))
    sizes = [sum(map(len, chunk)) for _, chunk in chunks]
    length = GLB_HEADER.size + sum(CHUNK_HEADER.size + size for size in sizes)
    if length > _MAX_GLB:
        raise ShadeloomError("a .glb holds 4 GB at most: write a .gltf, or bake smaller maps")
    pieces: list[Data] = [GLB_HEADER.pack(pygltflib.MAGIC, 2, length)]
    for (kind, chunk), size in zip(chunks, sizes, strict=True):
        pieces += [CHUNK_HEADER.pack(size, kind), *chunk]
    return pieces


def _detached(document: Document) -> tuple[Json, list[Data], list[Json]]:
    """Copies of the JSON, the views and the images, deep enough for what saving changes."""
    images = [dict(image) for image in document.all("images")]
    root = document.root | {"asset": with_record(document.root["asset"], {})}
    return root | ({"images": images} if images else {}), [*document.views], images


def image_data(document: Document, image: Json) -> Data:
    if "uri" in image:
        return document.fetch(image["uri"])
    if "bufferView" not in image:
        raise Malformed("an image has no data")
    view: int = image["bufferView"]
    return document.views[view]


def image_type(image: Json, data: Data) -> tuple[str, str]:
    """Its media type, and the suffix for its file."""
    head = bytes(data[:16])
    known = ((mime, suffix) for mark, mime, suffix in _IMAGE_TYPES if mark in head)
    return next(known, (image.get("mimeType", "application/octet-stream"), ".dat"))


def _join_views(root: Json, views: list[Data]) -> list[Data]:
    """The pieces of one buffer of all the views, which `root` is changed to describe."""
    pieces: list[Data] = []
    entries, offset, unpacked = [], 0, 0
    for entry, data in zip(root.get("bufferViews", ()), views, strict=False):
        place: Json = {"buffer": 0, "byteOffset": offset, "byteLength": len(data)}
        if how := compression_of(entry):  # The view itself lies in a buffer that a viewer fills.
            extensions = entry["extensions"] | {MESHOPT: how | place}
            place = {"buffer": 1, "byteOffset": unpacked, "extensions": extensions}
            unpacked += entry["byteLength"] + -entry["byteLength"] % _ALIGNMENT
        entries.append(entry | place)
        pieces += [data, bytes(-len(data) % _ALIGNMENT)]
        offset += len(data) + len(pieces[-1])
    first: Json = next(iter(root.pop("buffers", ())), {})
    root.pop("bufferViews", None)
    if offset:
        kept = {key: first[key] for key in ("name", "extras") if key in first}
        root |= {"bufferViews": entries, "buffers": [kept | {"byteLength": offset}]}
    if unpacked:
        root["buffers"].append(
            {"byteLength": unpacked, "extensions": {MESHOPT: {"fallback": True}}}
        )
    return pieces if offset else []
