"""The names of a kernel's images in a folder, where they replace only their own earlier files."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

from ...files.inputs import Inputs
from ...files.ownership import Names, digest, inspect, listing
from ...files.png import is_own_png, text_chunk
from ...files.writing import safe_names
from ..scene.file_references import image_files
from ..scene.origin import scene_origin
from .job import Outcome, numbered

_PNG_END = 12  # bytes of the chunk that ends a PNG
_SEAL = re.compile(rb".{4}tEXtShadeloom\0(-?\d+) (-?\d+) (\d+) [0-9a-f]{32}.{4}\Z", re.DOTALL)


def place_images(
    outcome: Outcome, folder: Path, spent: Collection[Any], others: list[Any]
) -> tuple[dict[str, dict[Path, Callable[[], bytes]]], Names]:
    """Each image's files. They replace the `spent` images, and the `others` stay."""
    changes, frames = outcome.images, outcome.job.request.frames
    inputs = Inputs(path for image in others for path in image_files(image))
    marks, present = scene_origin(inputs=inputs).marks(folder), listing(folder)
    unsealed = Inputs(path for image in spent for path in image_files(image))
    stems = dict(zip(changes, safe_names(changes), strict=True))
    usual = {
        numbered(stem, frame) + ".png" for stem in stems.values() for frame in frames or [None]
    }

    def is_own(key: str, path: Path) -> bool:
        content = inspect(path)
        for mark in marks:
            if (old := _sealed_frames(content, path.suffix, mark + key)) is not None:
                # As with maps, ranges with no frame in common are pieces of one sequence.
                return not (old and frames) or any(frame in old for frame in frames)
        return path in unsealed and path.name in usual and is_own_png(content)

    own = [
        name
        for key, stem in stems.items()
        for name in present
        if re.fullmatch(rf"{re.escape(stem)}(_-?\d+)*\.(png|exr)", name)
        and is_own(key, folder / name)
    ]
    names = Names(folder, own, inputs)
    placed: dict[str, dict[Path, Callable[[], bytes]]] = {}
    for key, change in changes.items():
        endings = [numbered("", frame) + change.suffix for frame in change.files]
        stem = names.claim(stems[key], endings)
        placed[key] = {
            folder / (stem + ending): partial(
                _load_sealed, load, change.suffix, marks[0] + key, frames
            )
            for ending, load in zip(endings, change.files.values(), strict=True)
        }
    return placed, names


def _load_sealed(load: Callable[[], bytes], suffix: str, owner: str, frames: range) -> bytes:
    return _sealed(load(), suffix, owner, frames)


def _sealed(data: bytes, suffix: str, owner: str, frames: range) -> bytes:
    """No JSON file goes with these images, so each holds a digest of its owner and its content.

    In an EXR file it lies after the last pixels, where no reader looks.
    """
    end = len(data) - _PNG_END * (suffix == ".png")
    text = f"{frames.start} {frames.stop} {frames.step} {digest([ascii(owner).encode(), data])}"
    return data[:end] + text_chunk("Shadeloom", text) + data[end:]


def _sealed_frames(content: bytes, suffix: str, owner: str) -> range | None:
    """Those of the run that wrote it. None if it is another's, or has been edited."""
    end = len(content) - _PNG_END * (suffix == ".png")
    if not (found := _SEAL.search(content, max(end - 100, 0), end)):
        return None
    frames = range(int(found[1]), int(found[2]), int(found[3]) or 1)
    data = content[: found.start()] + content[end:]
    return frames if _sealed(data, suffix, owner, frames) == content else None
