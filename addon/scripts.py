"""Scripts in the Text Editor: new ones, and the source that they trace to."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from ..edsl.errors import ShadeloomError
from . import generated_texts, presets
from .scripting import trust

TEMPLATES = {
    "material": "A material with a few controls",
    "image_material": "A material that reads an image",
    "mesh_kernel": "A kernel that moves a mesh's points",
    "image_kernel": "A kernel that makes one image from another",
}
SUFFIXES = {"wgsl": ".wgsl", "osl": ".osl", "cuda": ".cu"}

_TEMPLATE_FOLDER = Path(__file__).parent.parent / "presets" / "templates"
_GENERATED = "shadeloom_generated"  # a custom property of a text: the name that it was made for


def new_text(template: str, preset: str) -> Any:
    """A text block with a copy of a preset, or else of a template. It is allowed to run."""
    from ..loading.failures import suggest
    from ..loading.script import decode

    known = presets.files()
    if preset and preset not in known:
        raise ShadeloomError(f"there is no preset '{preset}'. {suggest(preset, known, 'presets')}")
    path = known[preset][1] if preset else _TEMPLATE_FOLDER / f"{template}.py"
    content = decode(path.read_bytes(), str(path))
    text: Any = bpy.data.texts.new(path.name)
    text.from_string(content)
    text.cursor_set(0)
    trust.allow(text)
    return text


def emit(script: Any, target: str) -> Any:
    """A text block with the source for a target: the one from last time, unless it was edited."""
    from ..loading.failures import script_errors

    if not hasattr(script, "program"):
        raise ShadeloomError(f"{script.name} has several programs: name one of its kernels")
    with script_errors():
        code = script.program(target).source
    name = script.name + SUFFIXES[target]
    ours = (t for t in bpy.data.texts if t.get(_GENERATED) == name and t.library is None)
    replaceable = (t for t in ours if generated_texts.is_unedited(t) or t.as_string() == code)
    text: Any = next(replaceable, None) or bpy.data.texts.new(name)
    text[_GENERATED] = name
    generated_texts.write(text, code)
    return text
