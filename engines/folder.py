"""Putting a shader's files into a folder, in place of the same material's earlier ones."""

from __future__ import annotations

import itertools
import json
from collections.abc import Mapping
from pathlib import Path

from ..edsl.errors import ShadeloomError
from ..files.ownership import Names, Origin, digest, inspect, taking_turns, unchanged
from ..files.writing import safe_name, write_files
from ..naming import listed
from .live import Live
from .targets import TARGETS

_RECORD, _VERSION, _MOST_BYTES = ".shadeloom.json", 1, 1 << 20
Written = dict[str, dict[str, str]]  # for each target, its files' digests by their endings


def write_shader(
    live: Live, target: str, folder: Path, origin: Origin, strict: bool = False
) -> list[Path]:
    """Write all or nothing. If any name is another's, or its file was edited, all get a number.

    A material's targets may share a folder, and then share their model and images too.
    """
    usual, marks = safe_name(live.name), origin.marks(folder)
    files = _files(live, target, usual)
    if strict and live.warnings:
        raise ShadeloomError("\n".join(f"{each} (refused: strict)" for each in live.warnings))
    with taking_turns(folder):
        for stem in itertools.chain([usual], (f"{usual}_{n}" for n in itertools.count(2))):
            earlier = _earlier(folder / (stem + _RECORD), marks, live.name)
            own = _replaceable(folder, stem, earlier, target, files)
            names = Names(folder, own, origin.inputs)
            if names.claim(stem, [*files, _RECORD]) == stem:
                break
        if stem != usual:
            files = _files(live, target, stem)
            names.note_detour(usual + next(iter(files)), stem + next(iter(files)))
        digests = {ending: digest(data) for ending, data in files.items()}
        others = {
            name: {ending: digests.get(ending, old) for ending, old in known.items()}
            for name, known in earlier.items()
        }
        if stale := [name for name in earlier if name != target and others[name] != earlier[name]]:
            live.notes.append(
                f"The model or an image has changed: export {listed(stale)} again too"
            )
        record = {"version": _VERSION, "input": marks[0], "material": live.name}
        text = json.dumps(record | {"targets": others | {target: digests}}, indent=2) + "\n"
        every = files | {_RECORD: text.encode()}
        written = write_files({folder / (stem + ending): data for ending, data in every.items()})
        live.notes += names.remove_leftovers(written)
    return written


def _files(live: Live, target: str, stem: str) -> dict[str, bytes]:
    files = TARGETS[target].files(live, stem) | {".glb": live.model}
    live.warnings = list({str(each): each for each in live.warnings}.values())
    return files


def _earlier(path: Path, marks: list[str], material: str) -> Written:
    """Nothing, unless the record is that of this material."""
    try:
        record = json.loads(inspect(path, _MOST_BYTES))
        is_ours = record["input"] in marks and record["material"] == material
        found = {str(name): dict(each) for name, each in record["targets"].items()}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return {}
    return found if is_ours and record.get("version") == _VERSION else {}


def _replaceable(
    folder: Path, stem: str, earlier: Written, target: str, files: Mapping[str, bytes]
) -> list[str]:
    kept = {ending for name, each in earlier.items() if name != target for ending in each}
    known = {
        f"{stem}{ending}": old
        for each in earlier.values()
        for ending, old in each.items()
        if ending in files or ending not in kept
    }
    return [*unchanged(folder, known), *[stem + _RECORD] * bool(earlier)]
