"""A bundle's files, in a folder or a zip. Nothing is unpacked, and nothing outside is opened."""

from __future__ import annotations

import hashlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import BadBundle
from . import schema

MANIFEST = "manifest.json"
FORMAT = "shadeloom-bundle"
VERSION = 1
MOST_BYTES = 1 << 28  # in all
_MOST_MANIFEST_BYTES = 1 << 24
_MOST_FILES = 4096
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


def is_bundle(path: Path) -> bool:
    """Whether it has the outward form of one."""
    return os.path.isfile(path / MANIFEST) or (
        path.suffix.lower() == ".zip" and os.path.isfile(path)
    )


def read_file(path: Path, most: int = MOST_BYTES) -> bytes:
    """An ordinary file that is no longer than it may be."""
    if not os.path.isfile(path):
        raise BadBundle(f"{path.name} is missing")
    try:
        with path.open("rb") as file:
            content = file.read(min(most, os.fstat(file.fileno()).st_size) + 1)
    except OSError as error:
        raise BadBundle(f"{path.name} cannot be read: {error.strerror}") from None
    if len(content) > most:
        raise BadBundle(f"{path.name} is longer than {most:,} bytes")
    return content


class Container:
    """The manifest, which fits the schema, and the files that it lists, which fit their sums."""

    def __init__(self, path: Path) -> None:
        self._folder, self._room = path, MOST_BYTES
        self._zip = None if os.path.isdir(path) else _open_zip(read_file(path))
        if not self.has(MANIFEST):
            raise BadBundle(f"it has no {MANIFEST}")
        content = self._fetch(MANIFEST, _MOST_MANIFEST_BYTES)
        self.digest = hashlib.sha256(content).hexdigest()  # which covers every listed file
        self.manifest: dict[str, Any] = schema.parse(content, MANIFEST)
        check_version(self.manifest, FORMAT)
        schema.check(self.manifest, schema.schema(), "manifest")
        listed = self.manifest["files"]
        if len(listed) > _MOST_FILES or sum(each["bytes"] for each in listed.values()) > MOST_BYTES:
            raise BadBundle(f"it has more than {_MOST_FILES} files or {MOST_BYTES >> 20} MiB")
        self._files = {name: self._fetch(name, each["bytes"]) for name, each in listed.items()}
        for name, content in self._files.items():
            if describe_file(content) != listed[name]:
                raise BadBundle(f"{name} is damaged or edited: it does not match its checksum")

    def listed(self, name: str) -> bytes:
        """A file that has a checksum."""
        if name not in self._files:
            raise BadBundle(f"{name} is not among the manifest's files")
        return self._files[name]

    def has(self, name: str) -> bool:
        """Whether the file is there, listed or not."""
        if self._zip:
            return name in self._zip.NameToInfo
        return os.path.lexists(self._folder / name)

    def artifact(self, name: str) -> bytes:
        """A file that may have been built and added after the export."""
        if name not in self._files:
            self._files[name] = self._fetch(name, self._room)
        return self._files[name]

    def _fetch(self, name: str, most: int) -> bytes:
        if not self.has(name):
            raise BadBundle(f"{name} is missing")
        if self._zip:
            content = _unzip(self._zip, name, most)
        elif Path(os.path.realpath(self._folder / name)).is_relative_to(self._folder.resolve()):
            content = read_file(self._folder / name, most)
        else:
            raise BadBundle(f"{name} is a link that leaves the bundle")
        self._room = max(0, self._room - len(content))
        return content


def check_version(manifest: Any, form: str) -> None:
    """Comes before the schema, which a newer manifest need not fit."""
    if not isinstance(manifest, dict) or manifest.get("format") != form:
        raise BadBundle(f'its manifest lacks "format": "{form}"')
    if type(version := manifest.get("version")) is int and version > VERSION:
        raise BadBundle(f"it has format {version}, and this Shadeloom reads {VERSION}: update it")


def listed_files(folder: Path) -> list[str] | None:
    """The files of the bundle in a folder, whatever their state. None if it holds no bundle."""
    try:
        manifest = schema.parse(read_file(folder / MANIFEST, _MOST_MANIFEST_BYTES), MANIFEST)
        check_version(manifest, FORMAT)
        schema.check(manifest.get("files"), schema.schema()["properties"]["files"], "files")
    except BadBundle:
        return None
    return list(manifest["files"])


def describe_file(content: bytes) -> dict[str, Any]:
    """A file's entry in the manifest."""
    return {"bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}


def _open_zip(content: bytes) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except _ZIP_ERRORS as error:
        raise BadBundle(f"it is not a sound zip: {error}") from None
    names = [member.orig_filename for member in archive.infolist()]
    if len(set(names)) < len(names):
        raise BadBundle("it holds two files of one name")
    for name in names:
        if re.search(r"^[/\\]|^\w:|(^|[/\\])\.\.([/\\]|$)", name):
            raise BadBundle(f"the path {name!r} leaves the bundle")
    return archive


def _unzip(archive: zipfile.ZipFile, name: str, most: int) -> bytes:
    member = archive.getinfo(name)
    if member.file_size > most:
        raise BadBundle(f"{name} is longer than {most:,} bytes")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise BadBundle(f"{name} is packed by another method than deflate")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)  # With a count, no more than that is inflated.
    except _ZIP_ERRORS as error:
        raise BadBundle(f"{name} is damaged: {error}") from None


def zipped(files: Mapping[str, bytes]) -> bytes:
    """A zip that does not depend on the time or the system."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name, (1980, 1, 1, 0, 0, 0))
            member.create_system, member.external_attr = 3, 0o100644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, 9)
    return stream.getvalue()
