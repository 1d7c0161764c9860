"""The other files that the open .blend reads."""

from __future__ import annotations

import glob
import os
import re
from typing import Any

import bpy


def referenced_files() -> tuple[list[str], list[str]]:
    """Absolute paths, missing ones too; and glob patterns for images that are several files."""
    paths = map(os.path.abspath, bpy.utils.blend_paths(absolute=True, packed=False, local=False))
    images = (image for image in bpy.data.images if not image.packed_files)
    patterns = [_pattern(image) for image in images if image.source in ("TILED", "SEQUENCE")]
    return sorted(set(paths)), patterns


def _pattern(image: Any) -> str:
    folder, name = os.path.split(bpy.path.abspath(image.filepath_raw, library=image.library))
    pieces = re.split(r"<UDIM>|<UVTILE>" if image.source == "TILED" else r"\d+(?=\D*\.\w+$)", name)
    return os.path.join(glob.escape(folder), "*".join(map(glob.escape, pieces)))
