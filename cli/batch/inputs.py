"""The files that a job's `input` stands for, and a name for each."""

from __future__ import annotations

import glob
import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...bake.shapes import SHAPES
from ...bake.tile_size import TILE
from ...loading.failures import suggest
from ...naming import distinct_names
from ..options import MODEL_SUFFIXES, UsageError
from .folder import STATE


def find_inputs(texts: Sequence[str], output: Path, *, models_too: bool) -> dict[str, str]:
    """Each shape or absolute path, with its name. A search never looks in the output folder."""
    suffixes = (".blend", *MODEL_SUFFIXES) if models_too else (".blend",)
    found: dict[str, Path] = {}
    for text in texts:
        for source, below in _find(text, output, suffixes):
            found.setdefault(source, below)
    stems = [below.with_suffix("").as_posix() for below in found.values()]
    uses = Counter(map(str.casefold, stems))
    names = (
        stem if uses[stem.casefold()] == 1 else f"{stem}_{below.suffix[1:]}"
        for stem, below in zip(stems, found.values(), strict=True)
    )
    return dict(zip(found, distinct_names(names), strict=True))


def _find(text: str, output: Path, suffixes: tuple[str, ...]) -> list[tuple[str, Path]]:
    if text in (*SHAPES, TILE):
        return [(text, Path(text))]
    path = Path(os.path.expanduser(text if os.path.exists(text) else text.replace("\\", "/")))
    if os.path.isdir(path):
        root, files = path, _walk(path)
    elif os.path.exists(path) or not glob.has_magic(str(path)):
        if not path.suffix[1:]:
            hint = suggest(text, SHAPES, "shapes")
            raise UsageError(f"'{text}' is no model, folder or shape. {hint}")
        return [(os.path.abspath(path), Path(path.name))]  # If it is missing, that job fails.
    else:
        root = Path(*itertools.takewhile(lambda part: not glob.has_magic(part), path.parts))
        files = map(Path, glob.iglob(str(path), recursive=True))
    if root.resolve().is_relative_to(output):
        raise UsageError(f"{text} lies in the output folder: choose another with -o")
    found = [
        (os.path.abspath(file), file.relative_to(root))
        for file in sorted(files, key=lambda file: file.parts)  # Windows' paths would ignore case.
        if file.suffix.lower() in suffixes and not file.resolve().is_relative_to(output)
    ]
    if not found:
        hint = "" if len(suffixes) > 1 else ". For glTF files, name a material or mesh maps"
        raise UsageError(f"{text} has no {' or '.join(suffixes)} file{hint}")
    return found


def _walk(folder: Path) -> Iterator[Path]:
    """Hidden files are left out, and so is what earlier batches wrote."""

    def refuse(error: OSError) -> None:
        raise UsageError(f"cannot search {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and not os.path.isdir(Path(parent, name, STATE))
        ]
        yield from (Path(parent, name) for name in names if not name.startswith("."))
