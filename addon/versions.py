"""The versions of what the add-on stores in a .blend file."""

from __future__ import annotations

from typing import Any

# Stored beside everything else. 0 means that nothing has been stored yet.
FORMAT_VERSION = 1
BAKE_VERSION = 2  # addon/stored/migration.py brings earlier ones up to it


def note_version(settings: Any, _context: Any) -> None:
    """The `update` of each stored property."""
    if settings.version < FORMAT_VERSION:
        settings.version = FORMAT_VERSION
