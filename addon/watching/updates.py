"""Telling the scene's updates that a bake causes from those that the user does."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from .. import current

are_ours = False


@contextmanager
def ignored() -> Iterator[None]:
    """Blender reports changes when it next evaluates the scene, so that is done at both ends."""
    global are_ours
    current.context().view_layer.update()
    outer, are_ours = are_ours, True
    try:
        yield
    finally:
        try:
            current.context().view_layer.update()
        finally:
            are_ours = outer
