"""A .blend file's stored sources, for the command, where the add-on is not enabled."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import bpy

from .. import properties
from ..journal import Journal
from ..scene import drivers
from ..scene.blend_file import open_blend
from ..stored import switch, upkeep
from . import assigned, trust


@contextmanager
def reading_sources(trust_scripts: bool) -> Iterator[None]:
    """Within it, a file's materials have their stored sources and layers."""
    with ExitStack() as undo:
        if properties.register():
            undo.callback(properties.unregister)  # or bpy 4.5 would hang at exit
        undo.enter_context(trust.answering(trust_scripts))
        yield


@contextmanager
def open_with_sources(path: Path | str, trust_scripts: bool) -> Iterator[list[str]]:
    """Open a file so that presets, scripts and their keyframes count.

    Gives warnings about what did not load, and about drivers that do not run.
    """
    with reading_sources(trust_scripts):
        warnings = open_blend(path, trust_scripts)
        cause = "their Python fails" if trust_scripts else "they need Python and --trust-scripts"
        warnings += drivers.held_warnings(drivers.hold_saved_values(trust_scripts), cause)
        upkeep.catch_up()
        with Journal() as journal:
            for obj in bpy.data.objects:
                stored = assigned.sources_on(obj)
                if any(map(assigned.needs_permission, stored)):  # so that it is refused
                    switch.show(obj, False, journal)
            journal.pop_all()
        yield warnings
