"""Slang: the material is a module, and so are its stages."""

from __future__ import annotations

from ..live import Live
from .files import language_files


def files(live: Live, stem: str) -> dict[str, bytes]:
    return language_files(live, stem, "slang", ".slang", ("_stages.slang", "_stages.slang"))
