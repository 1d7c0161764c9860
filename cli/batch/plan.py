"""From the entries of a job list to single bakes, all checked before the first one starts."""

from __future__ import annotations

import contextlib
import itertools
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...loading.failures import suggest
from ..bake_command import read_command
from ..options import UsageError
from . import bake_options
from .claims import Claims
from .folder import Job
from .inputs import find_inputs
from .job_file import MAX_JOBS, Entry, blaming
from .parameters import image_in, images_of

_FIELD = re.compile(r"\{([^{}:]*)(?::0([1-9]))?\}")


def plan(
    entries: Sequence[Entry], overrides: Mapping[str, Any], directory: Path, folder: Path
) -> list[Job]:
    """The jobs. `overrides` are the command line's options, which count for more than a list's."""
    claims, jobs = Claims(folder), list[tuple[int, Job]]()
    with contextlib.chdir(directory):
        # Names that were asked for come first, and the others give way to them.
        for number, given in sorted(enumerate(entries), key=lambda pair: pair[1].output is None):
            with blaming(given.where):
                entry = _overridden(given, overrides)
                for name, job in _bakes(entry, directory, folder, MAX_JOBS - len(jobs)):
                    named = _with_free_name(job, name, claims) if entry.output is None else job
                    _check(named)
                    claims.take(named, entry.where)
                    jobs.append((number, named))
        for _, job in jobs:
            for path in (job.source, *images_of(job)):
                claims.spare(path)
    return [job for _, job in sorted(jobs, key=lambda pair: pair[0])]


def _overridden(entry: Entry, overrides: Mapping[str, Any]) -> Entry:
    values = bake_options.assignments(overrides.get("set", []))
    fixed = {*overrides, *(f"set.{name}" for name in values)}
    settings = {**entry.settings, **overrides, "set": entry.settings.get("set", {}) | values}
    # Such a sweep stays, with one value, since an output's name may have a place for it.
    sweeps = {
        key: [values[key[4:]] if key.startswith("set.") else overrides[key]]
        if key in fixed
        else each
        for key, each in entry.sweeps.items()
    }
    return replace(entry, settings=settings, sweeps=sweeps)


def _bakes(
    entry: Entry, directory: Path, folder: Path, jobs_left: int
) -> Iterator[tuple[str, Job]]:
    """Each job, beside the name that it gets if it has none."""
    bakes_models = any(entry.settings.get(k) or k in entry.sweeps for k in ("material", "maps"))
    inputs = find_inputs(entry.inputs, folder, models_too=bakes_models)
    if len(inputs) * math.prod(map(len, entry.sweeps.values())) > jobs_left:
        raise UsageError(f"a batch has {MAX_JOBS} jobs at most")
    for (source, stem), *chosen in itertools.product(inputs.items(), *entry.sweeps.values()):
        swept = dict(zip(entry.sweeps, chosen, strict=True))
        settings = entry.settings | {k: v for k, v in swept.items() if not k.startswith("set.")}
        settings["set"] = settings["set"] | {k[4:]: v for k, v in swept.items() if k[:4] == "set."}
        flags = tuple(bake_options.command_line(settings))
        labels = [_label(key, value) for key, value in swept.items()]
        name = "" if entry.output is None else _filled(entry.output, stem, settings)
        yield "_".join([stem, *labels]), Job(name, source, flags, directory, folder)


def _as_name(key: str, value: Any) -> str:
    text = bake_options.as_text(value)
    if key == "material":
        text = re.sub(r"(?i)\.py\b", "", re.split(r"[/\\]", text.rstrip("/\\"))[-1])
    elif image := image_in(value):
        text = os.path.splitext(re.split(r"[/\\]", image.path)[-1])[0]
    return re.sub(r"[^\w.-]+", "_", text).strip("_.")[:60] or "none"


def _label(key: str, value: Any) -> str:
    if key == "material":
        return _as_name(key, value)
    digits = 4 if key == "frame" else 0
    return f"{_as_name('', key.removeprefix('set.'))}-{_as_name(key, value).zfill(digits)}"


def _filled(pattern: str, stem: str, settings: Mapping[str, Any]) -> str:
    fields = {**settings["set"], **{key: v for key, v in settings.items() if key != "set"}}
    fields |= {f"set.{name}": value for name, value in settings["set"].items()}

    def fill(found: re.Match[str]) -> str:
        key = found[1] if found[1] in fields else found[1].replace("_", "-")
        if key == "input":
            return stem
        if key not in fields:
            hint = suggest(key, ["input", *fields], "fields")
            raise UsageError(f"the output has {found[0]}, which the job does not set. {hint}")
        return _as_name(key, fields[key]).zfill(int(found[2] or 0))

    if set("{}").intersection(_FIELD.sub("", pattern)):
        raise UsageError(f"in '{pattern}', a field is written as {{input}} or {{frame:04}}")
    name = _FIELD.sub(fill, pattern.replace("\\", "/"))
    is_file = os.path.splitext(name)[1][1:2].isalpha()
    return Path(name).as_posix() + ("" if is_file else "/")


def _with_free_name(job: Job, stem: str, claims: Claims) -> Job:
    """A .glb, unless the options are only for a folder of maps."""
    try:
        _check(replace(job, name=f"{stem}.glb"))
    except UsageError:
        return replace(job, name=claims.free_name(job, stem, "/"))
    return replace(job, name=claims.free_name(job, stem, ".glb"))


def _check(job: Job) -> None:
    read_command(bake_options.bake_parser().parse_args(job.command_line))
