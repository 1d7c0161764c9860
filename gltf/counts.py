"""What a written file holds, in the numbers that a user looks for."""

from __future__ import annotations

import json
import struct
from pathlib import Path

from .limits import placed_triangles

_HEADER = struct.Struct("<12xI4x")  # of a .glb, with the length of its JSON


def counts_of(path: Path) -> dict[str, int]:
    """By a noun. Only the JSON is read."""
    with path.open("rb") as file:
        is_binary = path.suffix.lower() == ".glb"
        root = json.loads(
            file.read(_HEADER.unpack(file.read(_HEADER.size))[0] if is_binary else -1)
        )
    return {
        "material": len(root.get("materials", ())),
        "texture": len(root.get("images", ())),
        "triangle": placed_triangles(root),
    }
