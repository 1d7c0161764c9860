"""The buffer and the images beside a .gltf: which of those already there it may replace."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from ..files.inputs import Inputs
from ..files.ownership import Names, inspect, listing, seems_unchanged, unchanged
from .schema import Json
from .uris import uris_of

_RECORD = "sideFileDigests"  # in the asset's extras
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def names_beside(path: Path, inputs: Inputs) -> Names:
    """Free are the unedited files of the .gltf that is replaced, unless another one shows them."""
    own, shown = _own_files(path), list[str]()
    for name in listing(path.parent) if own else ():
        if name.lower().endswith(".gltf") and path.with_name(name) not in Inputs([path]):
            with suppress(*_UNREADABLE):
                shown += _named(json.loads(inspect(path.with_name(name))))
    return Names(path.parent, own, inputs, shown)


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
        root = json.loads(text := inspect(path))
        if isinstance(extras := root["asset"].get("extras"), dict) and _RECORD in extras:
            return unchanged(path.parent, extras[_RECORD])
        # Without a record, the layout of its text tells a file of Shadeloom's.
        if text == json.dumps(root, indent=1).encode() + b"\n":
            ours = (x for x in _named(root) if x.startswith((f"{path.stem}_", f"{path.stem}.bin")))
            return [name for name in ours if seems_unchanged(path.parent / name, path)]
    return []


def _named(root: Json) -> list[str]:
    return [unquote(uri, errors="surrogateescape").removeprefix("./") for uri in uris_of(root)]
