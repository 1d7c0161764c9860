"""A .blend file's stored sources, for the command, where the add-on is not enabled."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import bpy

from .. import properties
from ..baking import switch
from ..journal import Journal
from ..scene.blend_file import open_blend
from . import assigned, trust


@contextmanager
def open_with_sources(path: Path | str, trust_scripts: bool) -> Iterator[None]:
    """Open a file so that presets, scripts and their keyframes count, and not old bakes of them."""
    with ExitStack() as undo:
        if properties.register():
            undo.callback(properties.unregister)  # or bpy 4.5 would hang at exit
        undo.enter_context(trust.answering(trust_scripts))
        open_blend(path)
        with Journal() as journal:
            for obj in bpy.data.objects:
                if any(map(assigned.source_of, assigned.originals(obj))):
                    switch.show(obj, False, journal)
            journal.pop_all()
        yield
