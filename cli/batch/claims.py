"""Keeping two jobs from writing one file, also on a disk that ignores case."""

from __future__ import annotations

import os
import unicodedata
from dataclasses import replace
from pathlib import Path

from ..options import UsageError
from .folder import PICTURES, REPORT, SHEET, STATE, Job
from .ownership import is_foreign, reported_outputs

_OWN = "the batch itself"


class Claims:
    """The places that jobs will write to.

    A folder of maps claims every file directly in it, and a .gltf all names that start as its own.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._owners = {_key(folder / name): _OWN for name in (REPORT, SHEET, PICTURES, STATE)}
        self._parents = {_key(folder): _OWN}  # folders in which something is written
        self._maps: dict[str, str] = {}
        self._stems: dict[str, str] = {}  # of .gltf files
        self._starts: dict[str, str] = {}  # of those stems, up to each underscore
        self._numbers: dict[str, int] = {}
        self._reported = reported_outputs(folder)

    def free_name(self, job: Job, stem: str, ending: str) -> str:
        """The stem with that ending, and with a number if a job or a person's file has it."""
        name = stem + ending
        while self._is_taken(replace(job, name=name)):
            self._numbers[stem] = self._numbers.get(stem, 1) + 1
            name = f"{stem}_{self._numbers[stem]}{ending}"
        return name

    def _is_taken(self, job: Job) -> bool:
        is_file = not job.name.endswith("/")
        is_claimed = _key(self._folder / job.name) in self._owners
        return is_claimed or (is_file and is_foreign(job, self._reported))

    def take(self, job: Job, where: str) -> None:
        """Raises UsageError if the job could write where another does."""
        path = Path(os.path.realpath(self._folder / job.name))
        if not path.is_relative_to(self._folder):
            raise UsageError(f"the output {job.name} is outside the output folder, which -o sets")
        key, owner = _key(path), f"{os.path.basename(job.source)}{f' in {where}' * bool(where)}"
        parent, (stem, suffix) = os.path.dirname(key), os.path.splitext(key)
        if job.name.endswith("/"):
            rivals = [self._parents.get(key)]
            self._maps[key] = owner
        else:
            rivals = [self._maps.get(parent)]
            self._parents.setdefault(parent, owner)
        if suffix == ".gltf":
            starts = [stem[:at] for at in range(len(parent), len(stem)) if stem[at] == "_"]
            rivals += [self._starts.get(stem), *map(self._stems.get, starts)]
            self._stems[stem] = owner
            self._starts |= dict.fromkeys(starts, owner)
        is_own = any(path.is_relative_to(self._folder / name) for name in (PICTURES, STATE))
        if rival := next(filter(None, [self._owners.get(key), *rivals, is_own and _OWN]), None):
            raise UsageError(
                f"the output {job.name} would collide with that of {rival}: "
                "put {input} and each swept key in its name, or give it a folder of its own"
            )
        self._owners[key] = owner

    def spare(self, source: str) -> None:
        """Raises UsageError if any job could replace this input."""
        key = _key(Path(source))
        if owner := self._owners.get(key) or self._maps.get(os.path.dirname(key)):
            raise UsageError(f"the output of {owner} could replace the input {source}")


def _key(path: Path) -> str:
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
