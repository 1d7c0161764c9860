"""Storing images. Each is a new datablock, since Blender's undo does not restore pixels."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ...files.ownership import digest
from ...files.writing import safe_name, write_files
from ..journal import Journal, is_editable
from ..stored.images import use_srgb
from .image_files import place_images
from .job import ImageChange, Outcome, numbered

# A custom property on each image that a kernel made. On a packed one it is the file's digest.
MARK = "shadeloom_kernel"


def store_images(outcome: Outcome, journal: Journal) -> list[Any]:
    """Make the images, and return the earlier ones that should be removed once all went well."""
    folder = outcome.job.request.directory
    files: dict[str, dict[Path, Callable[[], bytes]]] = {}
    made, names = {}, None
    if folder is not None:
        shown = {change.name for change in outcome.images.values()}
        old = [each for each in bpy.data.images if each.name in shown and _is_spent(each)]
        others = [each for each in bpy.data.images if each not in old]
        files, names = place_images(outcome, folder, old, others)
    for key, change in outcome.images.items():
        if folder is None:
            for frame, data in change.files.items():
                made[numbered(change.name, frame)] = _packed(change, frame, data(), journal)
        else:
            made[change.name] = image = _new_image(journal)
            image.source = "SEQUENCE" if outcome.job.request.frames else "FILE"
            image.filepath = _as_stored(next(iter(files[key])))
            _interpret(image, change)
    spent = [_take_place(image, name, outcome.notes, journal) for name, image in made.items()]
    # Last, because it cannot be taken back.
    written = write_files((path, load()) for each in files.values() for path, load in each.items())
    outcome.notes += names.remove_leftovers(written) if names else []
    return [image for image in spent if image is not None]


def _new_image(journal: Journal) -> Any:
    image: Any = journal.own(bpy.data.images.new("Shadeloom result", 1, 1, alpha=True))
    image[MARK] = 1
    image.use_fake_user = True  # or saving would drop an image that no material shows yet
    return image


def _packed(change: ImageChange, frame: int | None, data: bytes, journal: Journal) -> Any:
    image = _new_image(journal)
    image.filepath_raw = f"//textures/{numbered(safe_name(change.name), frame)}{change.suffix}"
    image.pack(data=data, data_len=len(data))
    image.source, image[MARK] = "FILE", digest(data)
    _interpret(image, change)
    return image


def _interpret(image: Any, change: ImageChange) -> None:
    image.alpha_mode = "CHANNEL_PACKED"
    settings = image.colorspace_settings
    if not change.is_color:
        settings.is_data = True
    elif change.suffix == ".png":
        use_srgb(image)
    else:  # A new float image is in the scene's linear space, whatever that is called.
        with Journal() as scratch:
            probe: Any = scratch.own(bpy.data.images.new("Probe", 1, 1, float_buffer=True))
            settings.name = probe.colorspace_settings.name


def _as_stored(path: Path) -> str:
    """Relative to the .blend if it lies below that."""
    is_below = bpy.data.filepath and path.is_relative_to(Path(bpy.data.filepath).parent)
    return str(bpy.path.relpath(str(path))) if is_below else str(path)


def _is_spent(image: Any) -> bool:
    """Whether it is an earlier result, on which nobody has painted since."""
    if not is_editable(image) or not image.get(MARK) or image.is_dirty:
        return False
    return not image.packed_file or image[MARK] == digest(image.packed_file.data)


def _take_place(image: Any, name: str, notes: list[str], journal: Journal) -> Any:
    """All that showed the image of this name now shows the new one. A user's own is kept."""
    old: Any = next((i for i in bpy.data.images if i.name == name and is_editable(i)), None)
    if old is None:
        image.name = name
        return None
    is_spent = _is_spent(old)
    journal.set(old, "name", f"{name[:40]} (before)")
    journal.set(image, "name", name)
    journal.keep(old, "use_fake_user")  # which remapping takes away
    old.user_remap(image)
    journal.callback(image.user_remap, old)
    if is_spent:
        return old
    journal.set(old, "use_fake_user", True)
    notes.append(f"The image that was called '{name}' is kept as '{old.name}'")
    return None
