"""What a URI in a glTF file stands for. None reaches the network."""

from __future__ import annotations

import base64
import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from ..edsl.errors import ShadeloomError
from .schema import Json, Malformed

_LOCAL_FILE = re.compile(
    r"file:(?://(?:localhost)?(?=/)|//(?=[a-z]:/))?(?:/(?=[a-z]:))?", re.IGNORECASE
)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)  # One letter is a drive.
_ABSOLUTE = re.compile(r"/|[a-z]:" if os.name == "nt" else r"/|[a-z]:/", re.IGNORECASE)
# //host/share, and the same through Windows' \??\ prefix.
_SHARE = ("//", "/??/")
_NOT_IN_A_NAME = re.compile(r"[\0-\x1f\ud800-\udc7f\udd00-\udfff]")


def embedded(uri: str) -> bytes | None:
    """The bytes of a data URI, or None for any other."""
    if uri[:5].lower() != "data:":
        return None
    kind, _, payload = uri.partition(",")
    try:
        data = unquote_to_bytes(payload)
        return base64.b64decode(data) if kind.lower().endswith(";base64") else data
    except ValueError as error:
        raise Malformed("a data URI is damaged") from error


def locate(uri: str, folder: Path | None, trust_paths: bool) -> Path:
    """The file that a URI names. It lies in or below the folder, unless paths are trusted."""
    shown, local = repr(uri[:200]), _LOCAL_FILE.match(uri)
    text = uri[local.end() :] if local else uri
    name = unquote(text, errors="surrogateescape").replace("\\", "/")
    # Judged as text first: on Windows, even resolving a share's path calls its host.
    if _SCHEME.match(text) or name.startswith(_SHARE):
        raise ShadeloomError(
            f"it refers to {shown}, and nothing is fetched from the network: put that file "
            "beside it and mend the URI, or export a .glb"
        )
    if _NOT_IN_A_NAME.search(name):
        raise Malformed(f"{shown} is not the name of a file")
    if folder and (trust_paths or not _ABSOLUTE.match(name)):
        path = Path(os.path.realpath(folder / name))
        if trust_paths or path.is_relative_to(os.path.realpath(folder)):
            return path
    raise ShadeloomError(
        f"it refers to {shown}, outside its folder: copy that file beside it and mend the URI, "
        "or allow it with --trust-paths"
    )


def uris_of(root: Json) -> list[str]:
    """Those of its buffers and images, but for data URIs."""
    items = [*root.get("buffers", ()), *root.get("images", ())]
    return [x["uri"] for x in items if "uri" in x and x["uri"][:5].lower() != "data:"]


def named_files(root: Json, folder: Path) -> list[Path]:
    """The files that a model needs, also those that a bake of it never opens."""
    paths = []
    for uri in uris_of(root):
        with suppress(ShadeloomError):
            paths.append(locate(uri, folder, trust_paths=True))
    return paths


def read_file(path: Path) -> bytes:
    """Only a plain file, since a pipe or a device might never end."""
    try:
        if path.exists() and not path.is_file():
            raise ShadeloomError(f"cannot read {path}: it is not a file")
        return path.read_bytes()
    except OSError as error:
        raise ShadeloomError(f"cannot read {path}: {error.strerror}") from error
