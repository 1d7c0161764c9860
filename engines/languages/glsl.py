"""GLSL ES 3.00."""

from __future__ import annotations

from ..live import Live
from .files import language_files


def files(live: Live, stem: str) -> dict[str, bytes]:
    return language_files(live, stem, "glsl", "_function.glsl", (".vert", ".frag"))
