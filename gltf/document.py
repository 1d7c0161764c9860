"""A glTF file in memory.

What is read stays parsed JSON, because pygltflib's round trip drops empty and null values from
extras, and its loader opens any path that a file names. What is added is built from its classes.
"""

from __future__ import annotations

import base64
import copy
import json
import math
import os
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

import pygltflib

from ..edsl.errors import ShadeloomError
from .schema import REFERENCES, Json, Malformed, check, is_understood, references

GLB_HEADER = struct.Struct("<4sII")
CHUNK_HEADER = struct.Struct("<I4s")
# Where these are optional, the plain data is there too. Theirs would not survive a rewrite.
_VIEW_COMPRESSION = ("EXT_meshopt_compression", "KHR_meshopt_compression")


class Document:
    """Checked JSON, with the bytes of each buffer view."""

    def __init__(self, root: Json, folder: Path | None = None, blob: memoryview | None = None):
        check(root)
        _check_readable(root)
        self.root = root
        self.folder = folder
        self.source: Path | None = None
        self.companions: set[Path] = set()  # the other files that were read
        self.views = self._read_views(blob)
        self.note_references()

    @classmethod
    def empty(cls) -> Document:
        return cls({"asset": plain(pygltflib.Asset(generator="Shadeloom"))})

    @classmethod
    def load(cls, path: Path) -> Document:
        """Read a .glb or a .gltf, whatever its name."""
        document = cls.parse(_read(path), path.parent)
        document.source = path.resolve()
        return document

    @classmethod
    def parse(cls, data: bytes, folder: Path | None = None) -> Document:
        """Read a file's bytes. Other files that it names must lie in `folder`."""
        text, blob = _chunks(data) if data[:4] == pygltflib.MAGIC else (data, None)
        try:
            root = json.loads(text.rstrip(b"\0"), parse_float=_finite, parse_constant=_finite)
        except (ValueError, RecursionError) as error:
            if data.startswith(b"version https://git-lfs"):
                raise ShadeloomError("it is a Git LFS pointer: run `git lfs pull`") from error
            raise Malformed(f"its JSON cannot be read ({error})") from error
        return cls(root, folder, blob)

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
        """The bytes behind a data URI, or of a file in or below the model's folder."""
        if uri[:5].lower() == "data:":
            kind, _, payload = uri.partition(",")
            try:
                data = unquote_to_bytes(payload)
                return base64.b64decode(data) if kind.endswith(";base64") else data
            except ValueError as error:
                raise Malformed("a data URI is damaged") from error
        name = unquote(uri).replace("\\", "/")
        # Judged as text first: on Windows, even resolving //host/share calls that host.
        if self.folder and name.isprintable() and ":" not in name and not name.startswith("/"):
            path = Path(os.path.realpath(self.folder / name))
            if path.is_relative_to(os.path.realpath(self.folder)):
                self.companions.add(path)
                return _read(path)
        raise ShadeloomError(
            f"it refers to {uri[:200]!r}, outside its folder: copy that file beside it and "
            "mend the URI, or export a .glb"
        )

    def _read_views(self, blob: memoryview | None) -> list[memoryview]:
        buffers: dict[int, memoryview] = {}
        views = []
        for number, view in enumerate(self.all("bufferViews")):
            index = view["buffer"]
            if index not in buffers:
                buffer = self.root["buffers"][index]
                if "uri" in buffer:
                    buffers[index] = memoryview(self.fetch(buffer["uri"]))
                elif index == 0 and blob is not None:
                    buffers[index] = blob
                else:
                    raise Malformed(f"/buffers/{index} has no data")
            start = view.get("byteOffset", 0)
            views.append(buffers[index][start : start + view["byteLength"]])
            if len(views[-1]) < view["byteLength"]:
                raise Malformed(f"/bufferViews/{number} reaches past the end of its buffer")
            for name in _VIEW_COMPRESSION:
                remove_extension(view, name)
        return views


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


def _check_readable(root: Json) -> None:
    if not (version := root["asset"]["version"]).startswith("2."):
        raise ShadeloomError(f"it is glTF {version[:20]}: convert it to glTF 2.0")
    if unread := [name for name in root.get("extensionsRequired", ()) if not is_understood(name)]:
        raise ShadeloomError(
            f"it requires {', '.join(unread)}, which cannot be read: export it without"
        )


def _read(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():
            raise ShadeloomError(f"cannot read {path}: it is not a file")
        return path.read_bytes()
    except OSError as error:
        raise ShadeloomError(f"cannot read {path}: {error.strerror}") from error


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
