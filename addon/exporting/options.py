"""The choices in Blender's exporter that bear on the shape of what is staged."""

from __future__ import annotations

from typing import Any, NamedTuple


class ExporterOptions(NamedTuple):
    """The defaults are those of Shadeloom's own exports."""

    applies_modifiers: bool = True  # to objects that are not baked
    has_skins: bool = True
    is_at_rest: bool = False  # whether armatures are written in their rest position
    has_animations: bool = True  # of shape keys
    is_y_up: bool = True
    omitted: frozenset[Any] = frozenset()  # the objects of the scene that are not exported
