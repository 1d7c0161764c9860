"""Shadeloom: procedural GPU shading for Blender.

This folder is both the Blender extension and the Python package. Names load on first use, so that
enabling the add-on costs next to nothing and the engine runs where there is no Blender.
"""

import importlib.util
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .language import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            # A subpackage that is not imported yet comes here too, and must not load the language.
            is_module = importlib.util.find_spec(f"{__name__}.{name}") is not None
            if not is_module:
                language = importlib.import_module(".language", __name__)
                if name == "__all__" or name in language.__all__:
                    # Kept, since each script that is loaded asks for every name.
                    return globals().setdefault(name, getattr(language, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def register() -> None:
    """Called by Blender when the add-on is enabled."""
    importlib.import_module(".addon", __name__).register()


def unregister() -> None:
    """Called by Blender when the add-on is disabled."""
    importlib.import_module(".addon", __name__).unregister()
