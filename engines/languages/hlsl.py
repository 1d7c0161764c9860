"""HLSL, with a file for the custom node of Unity and of Unreal."""

from __future__ import annotations

from ..live import Live
from .conventions import UNITY, UNREAL
from .custom_nodes import include_file
from .files import for_programmers, language_files


def files(live: Live, stem: str) -> dict[str, bytes]:
    found, tuned = (
        language_files(live, stem, "hlsl", ".hlsli", (".hlsl", ".hlsl")),
        for_programmers(live),
    )
    return found | {
        each.ending: include_file(tuned, each, stem).encode() for each in (UNITY, UNREAL)
    }
