"""Reading a TOML job list. docs/command-line.md describes the format."""

from __future__ import annotations

import math
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from ...edsl.errors import ShadeloomError
from ...files.image_files import ImageFile
from ...loading.failures import suggest
from ...loading.script import decode
from ..options import UsageError
from . import bake_options

VERSION = 1
MAX_JOBS = 100_000
_MAX_BYTES = 2**26


@dataclass
class Entry:
    """One [[job]], which stands for a bake of each input with each combination of its sweeps."""

    where: str
    inputs: list[str]
    output: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    sweeps: dict[str, list[Any]] = field(default_factory=dict)  # a parameter's key is set.NAME


@contextmanager
def blaming(where: str) -> Iterator[None]:
    """Say which part of a job list an error is about."""
    try:
        yield
    except ShadeloomError as error:
        raise UsageError(f"{where}: " * bool(where) + error.message) from error
    except UnicodeEncodeError as error:
        cause = f"this locale cannot spell {error.object!a}: set PYTHONUTF8=1"
        raise UsageError(f"{where}: " * bool(where) + cause) from error


def read_job_file(path: Path) -> list[Entry]:
    """Raises UsageError for anything in it that is not understood."""
    with blaming(path.name):
        root = _parse(path)
        _check_version(root)
        for key in root.keys() - {"version", "defaults", "job"}:
            raise UsageError(f"'{key}' is unknown here: put options under [defaults] or [[job]]")
        tables = root.get("job")
        if not isinstance(tables, list) or not tables:
            raise UsageError("it has no job: start each with the line [[job]]")
    with blaming(f"{path.name}, defaults"):
        defaults = _checked(root.get("defaults", {}))
    entries = []
    for number, table in enumerate(tables, 1):
        with blaming(where := f"{path.name}, job {number}"):
            entries.append(_entry(where, defaults, _checked(table)))
    return entries


def _parse(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MAX_BYTES:
        raise UsageError("it is too large to be a job list")
    text = decode(path.read_bytes(), str(path)).rstrip("\x1a\0")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = ""
        if any(mark in text for mark in "\u201c\u201d\u2018\u2019\u00a0"):
            hint = ". It has curly quotes or no-break spaces: type plain ones"
        elif "```" in text:
            hint = ". Remove the lines with ```"
        elif "\\" in text:
            hint = ". Write paths with / or between 'single quotes'"
        raise UsageError(f"this is not TOML: {error}{hint}") from None


def _check_version(root: dict[str, Any]) -> None:
    version = root.get("version")
    if type(version) is int and version > VERSION:
        raise UsageError(f"it has version {version}, and this Shadeloom reads {VERSION}: update it")
    if type(version) is not int or version != VERSION:
        found = "" if version is None else f", and not {version!r}"
        raise UsageError(f"it must start with the line version = {VERSION}{found}")


def _checked(table: Any, *, in_sweep: bool = False) -> dict[str, Any]:
    """The table, with its keys spelled as flags are."""
    if not isinstance(table, dict):
        raise UsageError(f"keys with values are expected, not {table!r}")
    known = [*bake_options.options(), *(() if in_sweep else ("input", "output", "sweep"))]
    found = {}
    for written, value in table.items():
        key = written.replace("_", "-")
        if bake_options.grants_trust(key):
            raise UsageError(f"a job list cannot set {written}: only the command line can")
        if key not in known:
            hint = f"For a parameter, write {'sweep.' * in_sweep}set.{written}"
            raise UsageError(f"there is no key '{written}'. {suggest(key, known, 'keys')} {hint}")
        if key in found:
            raise UsageError(f"{key} is given twice")
        if _has_control_character(value, in_tables=key == "set"):
            raise UsageError(f"{key} has a control character: write paths with /, and not with \\")
        found[key] = bake_options.assignments(value) if key == "set" else value
    return found


def _has_control_character(value: Any, *, in_tables: bool) -> bool:
    if isinstance(value, list):
        return any(_has_control_character(item, in_tables=in_tables) for item in value)
    if isinstance(value, dict) and in_tables:  # where only paths count: JSON may have line breaks
        items = (x for each in value.values() for x in (each if isinstance(each, list) else [each]))
        paths = [x for x in items if isinstance(x, str) and ImageFile.parse(x).has_known_suffix]
        return _has_control_character(paths, in_tables=False)
    return isinstance(value, str) and min(value, default=" ") < " "


def _entry(where: str, defaults: dict[str, Any], own: dict[str, Any]) -> Entry:
    settings = defaults | own
    settings["set"] = defaults.get("set", {}) | own.get("set", {})
    inputs, output = settings.pop("input", []), settings.pop("output", None)
    inputs = inputs if isinstance(inputs, list) else [inputs]
    if not inputs or not all(isinstance(text, str) and text for text in inputs):
        raise UsageError('it needs an input, as input = "chair.blend"')
    if not isinstance(output, str | None):
        raise UsageError(f"output is a name in quotes, not {output!r}")
    settings.pop("sweep", None)
    fixed = {*own, *(f"set.{name}" for name in own.get("set", {}))}
    sweeps = {key: each for key, each in _sweeps(defaults).items() if key not in fixed}
    if both := fixed.intersection(_sweeps(own)):
        raise UsageError(f"{min(both)} has both a value and a sweep")
    return Entry(where, inputs, output, settings, sweeps | _sweeps(own))


def _sweeps(table: dict[str, Any]) -> dict[str, list[Any]]:
    sweeps = _checked(table.get("sweep", {}), in_sweep=True)
    sweeps |= {f"set.{name}": values for name, values in sweeps.pop("set", {}).items()}
    return {key: _values(key, values) for key, values in sweeps.items()}


def _values(key: str, values: Any) -> list[Any]:
    if isinstance(values, list) and values:
        return values
    ends = {"step": 1} | values if isinstance(values, dict) else {}
    numbers = [ends.get(name) for name in ("from", "to", "step")]
    are_numbers = all(type(n) is int or (type(n) is float and math.isfinite(n)) for n in numbers)
    if len(ends) != 3 or not are_numbers:
        raise UsageError(f"sweep.{key} is a list, or a range as {{ from = 0, to = 1, step = 0.5 }}")
    first, last, step = (Decimal(str(number)) for number in numbers)  # so that 3 * 0.1 is 0.3
    if not step or not 0 <= (last - first) / step < MAX_JOBS:
        raise UsageError(f"sweep.{key} must reach its end, in fewer than {MAX_JOBS} steps")
    kind = int if all(type(number) is int for number in numbers) else float
    return [kind(first + step * index) for index in range(int((last - first) / step) + 1)]
