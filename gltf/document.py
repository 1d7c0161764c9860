"""A glTF file in memory.

What is read stays parsed JSON, because pygltflib's round trip drops empty and null values from
extras, and its loader opens any path that a file names. What is added is built from its classes.
"""

from __future__ import annotations

import codecs
import copy
import json
import math
import re
import struct
from pathlib import Path
from typing import Any

import pygltflib

from ..edsl.errors import ShadeloomError
from . import compressed_views
from .limits import check_counts, check_depth
from .schema import REFERENCES, Json, Malformed, check, is_understood, places, references
from .uris import embedded, locate, named_files, read_file

GLB_HEADER = struct.Struct("<4sII")
CHUNK_HEADER = struct.Struct("<I4s")
_DECLARATIONS = ("extensionsUsed", "extensionsRequired")
# By their first bytes, what else is found under a model's name.
_OTHER_KINDS = {
    rb"version https://git-lfs": "it is a Git LFS pointer: run `git lfs pull`",
    rb"\x1f\x8b": "it is compressed with gzip: add .gz to its name, and unpack it",
    rb"PK\x03\x04": "it is a zip archive: add .zip to its name, and unpack it",
    rb"<[!?a-z]": "it is a web page or XML, not a model: download the file itself",
    rb"BLENDER": "it is a .blend: give it that extension",
}


class Document:
    """Checked JSON, with the bytes of each buffer view."""

    def __init__(
        self,
        root: Json,
        folder: Path | None = None,
        blob: memoryview | None = None,
        trust_paths: bool = False,
    ) -> None:
        check_depth(root)
        _check_version(root)
        check(root)
        _check_extensions(root)
        self.root = root
        self.folder = folder
        self._trust_paths = trust_paths
        self.inputs: list[Path] = []  # the files that it is made from
        self.companions: dict[Path, bytes] = {}  # the other files that were read
        self.mesh_maps: dict[str, bytes] = {}  # image files to go beside it, which materials name
        self.views = self._read_views(blob)
        self.note_references()

    @classmethod
    def empty(cls) -> Document:
        return cls({"asset": plain(pygltflib.Asset(generator="Shadeloom"))})

    @classmethod
    def load(cls, path: Path, trust_paths: bool = False) -> Document:
        """Read a .glb or a .gltf, whatever its name."""
        document = cls.parse(read_file(path), path.parent, trust_paths)
        document.inputs = [path, *named_files(document.root, path.parent)]
        return document

    @classmethod
    def parse(cls, data: bytes, folder: Path | None = None, trust_paths: bool = False) -> Document:
        """Read a file's bytes. Other files that it names must lie in `folder`, unless trusted."""
        _refuse_other_kinds(data)
        text, blob = _chunks(data) if data[:4] == pygltflib.MAGIC else (data, None)
        try:
            root = json.loads(text.rstrip(b"\0"), parse_float=_finite, parse_constant=_finite)
        except (ValueError, RecursionError) as error:
            raise Malformed(f"its JSON cannot be read ({error})") from error
        return cls(root, folder, blob, trust_paths)

    def copy(self) -> Document:
        """One that can be changed without changing this. The bytes are shared."""
        twin = copy.copy(self)
        twin.root, twin.views = json.loads(json.dumps(self.root)), list(self.views)
        return twin

    def all(self, collection: str) -> list[Json]:
        """One of the top-level lists, which may be absent."""
        items: list[Json] = self.root.get(collection, [])
        return items

    def add(self, collection: str, item: Any) -> int:
        """Append a pygltflib object or plain JSON to a top-level list, and return its index."""
        items = self.root.setdefault(collection, [])
        items.append(item if isinstance(item, dict) else plain(item))
        return len(items) - 1

    def add_view(self, data: bytes, target: int | None = None, stride: int | None = None) -> int:
        self.views.append(memoryview(data))
        self.root["buffers"] = self.all("buffers") or [{"byteLength": 0}]  # sized when written
        view = pygltflib.BufferView(buffer=0, byteLength=len(data), byteStride=stride)
        view.target = target
        return self.add("bufferViews", view)

    def note_references(self) -> None:
        """Remember what is in use. What is not may belong to an extension, and is never dropped."""
        self.referenced = {name: self.in_use(name) for name in REFERENCES}

    def in_use(self, collection: str) -> set[int]:
        return {owner[key] for owner, key, _ in references(self.root, collection)}

    def fetch(self, uri: str) -> bytes:
        """The bytes behind a URI. A file is read once, however often it is named."""
        if (data := embedded(uri)) is not None:
            return data
        path = locate(uri, self.folder, self._trust_paths)
        if path not in self.companions:
            self.companions[path] = read_file(path)
        return self.companions[path]

    def _read_views(self, blob: memoryview | None) -> list[memoryview]:
        """Compressed ones become plain, since their data would not survive a rewrite."""
        entries, buffers = self.all("bufferViews"), dict[int, memoryview]()

        def has_data(index: int) -> bool:
            return "uri" in self.root["buffers"][index] or (index == 0 and blob is not None)

        def read(place: Json, number: int) -> memoryview:
            if (index := place["buffer"]) not in buffers:
                if not has_data(index):
                    raise Malformed(f"/buffers/{index} has no data")
                uri = self.root["buffers"][index].get("uri")
                buffers[index] = (
                    blob or memoryview(b"") if uri is None else memoryview(self.fetch(uri))
                )
            start = place.get("byteOffset", 0)
            if start + place["byteLength"] > len(buffers[index]):
                raise Malformed(f"/bufferViews/{number} reaches past the end of its buffer")
            return buffers[index][start : start + place["byteLength"]]

        packed = {
            number: how
            for number, view in enumerate(entries)
            if not has_data(view["buffer"]) and (how := compressed_views.compression_of(view))
        }
        views = [read(packed.get(number, view), number) for number, view in enumerate(entries)]
        stored = sum({id(data.obj): len(data) for data in buffers.values()}.values())
        compressed_views.check_growth([entries[number] for number in packed], stored)
        for number in packed:
            views[number] = compressed_views.decode(entries[number], views[number], number)
            stored += len(views[number])
        for name in compressed_views.NAMES:
            for view in entries:
                remove_extension(view, name)
            undeclare(self.root, name)
        check_counts(self.root, stored)
        return views


def declare(root: Json, name: str, *, required: bool = False) -> None:
    """Say that the file uses an extension, or cannot be shown without it."""
    for key in _DECLARATIONS[: 1 + required]:
        root[key] = list(dict.fromkeys([*root.get(key, ()), name]))


def undeclare(root: Json, name: str) -> None:
    for key in _DECLARATIONS:
        if name in root.get(key, ()):
            root[key] = [other for other in root[key] if other != name]
            if not root[key]:
                del root[key]


def plain(item: Any) -> Json:
    """A pygltflib object as JSON."""
    fields: Json = pygltflib.gltf_asdict(item)  # type: ignore[no-untyped-call]
    pygltflib.delete_empty_keys(fields)  # type: ignore[no-untyped-call]
    return fields


def remove_extension(owner: Json, name: str) -> bool:
    """Take an extension off an object, and say whether it was there."""
    if name not in owner.get("extensions", ()):
        return False
    del owner["extensions"][name]
    if not owner["extensions"]:
        del owner["extensions"]
    return True


def _refuse_other_kinds(data: bytes) -> None:
    if not data or data.isspace():
        raise ShadeloomError("it is empty: download or export it again")
    start = data[:1024].removeprefix(codecs.BOM_UTF8).lstrip()
    for signature, message in _OTHER_KINDS.items():
        if re.match(signature, start, re.IGNORECASE):
            raise ShadeloomError(message)


def _check_version(root: Json) -> None:
    """Before all else, since another version may have another form."""
    for key in ("version!", "minVersion"):
        for asset, name, _ in places(root, f"asset!/{key}"):
            version = str(asset[name])
            if version == "2":
                raise Malformed(f'its {name} must be written "2.0", not {json.dumps(asset[name])}')
            if not (version.startswith("2.") if name == "version" else version == "2.0"):
                raise ShadeloomError(f"it is glTF {version[:20]}: convert it to glTF 2.0")


def _check_extensions(root: Json) -> None:
    if unread := [name for name in root.get("extensionsRequired", ()) if not is_understood(name)]:
        raise ShadeloomError(
            f"it requires {', '.join(unread)}, which cannot be read: export it without"
        )


def _chunks(data: bytes) -> tuple[bytes, memoryview | None]:
    """A .glb's JSON and its binary chunk."""
    if len(data) < GLB_HEADER.size:
        raise Malformed("the file is cut short")
    _, version, length = GLB_HEADER.unpack_from(data)
    if version != 2:
        raise ShadeloomError(f"it is glTF {version}: convert it to glTF 2.0")
    if length > len(data):
        raise Malformed(f"the file is cut short, at {len(data)} of {length} bytes")
    chunks: dict[bytes, memoryview] = {}
    offset = GLB_HEADER.size
    while offset + CHUNK_HEADER.size <= length:
        size, kind = CHUNK_HEADER.unpack_from(data, offset)
        offset += CHUNK_HEADER.size + size
        if offset > length:
            raise Malformed("a chunk reaches past the end of the file")
        chunks.setdefault(kind, memoryview(data)[offset - size : offset])
    return bytes(chunks.get(b"JSON", b"")), chunks.get(b"BIN\0")


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return value
