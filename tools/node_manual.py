"""Write docs/nodes.md from the table of node kinds. Run it after changing the table."""

from __future__ import annotations

import re
from pathlib import Path

from shadeloom import converters
from shadeloom.nodes.table import all_kinds

PAGE = Path(__file__).resolve().parents[1] / "docs" / "nodes.md"

# What Blender shows, where it does not follow from the type's name.
TITLES = {
    "BrightContrast": "Brightness/Contrast",
    "BsdfAnisotropic": "Glossy BSDF",
    "BsdfHairPrincipled": "Principled Hair BSDF",
    "EeveeSpecular": "Specular BSDF",
    "HairInfo": "Curves Info",
    "HueSaturation": "Hue/Saturation/Value",
    "InputBool": "Boolean",
    "InputInt": "Integer",
    "Invert": "Invert Color",
    "MixRGB": "Mix (older MixRGB)",
    "NewGeometry": "Geometry",
    "RGB": "Color (RGB)",
    "RGBCurve": "RGB Curves",
    "RGBToBW": "RGB to BW",
    "ShaderToRGB": "Shader to RGB",
    "Squeeze": "Squeeze Value",
    "TexCoord": "Texture Coordinate",
    "TexPointDensity": "Point Density",
    "ValToRGB": "Color Ramp",
    "VectorCurve": "Vector Curves",
    "VertexColor": "Color Attribute",
    "VolumePrincipled": "Principled Volume",
}
SUFFIXES = {"Bsdf": " BSDF", "Tex": " Texture", "Output": " Output", "Input": ""}

INTRODUCTION = """\
# Nodes

<!-- Written by tools/node_manual.py from the table in nodes/kinds/. Edit those, and run it. -->

Every node that Blender 4.2 to 5.2 allows in a material is listed here. A node or a mode that a
later Blender adds is left to Cycles. Editing a socket's value, a ramp or a curve needs no
compiling; changing a mode does.
"""
SECTIONS = {
    "exact": ("Traced", "These follow Cycles in every mode, within the limits in the notes."),
    "approximate": (
        "Traced, with stand-ins",
        (
            "Part of what these do cannot be held in a texture or in glTF. Where a stand-in\n"
            "is used, a warning names the material and the node."
        ),
    ),
    "structure": ("Structure", "These compute nothing, and are followed while tracing."),
    "unsupported": ("Left to Cycles", "A material that needs one of these is baked by Cycles."),
}
ACCURACY = """\
## Accuracy

Colour, vector and converter nodes are compared with Cycles on a CPU, in every mode that the running
Blender lists, on 256 random and edge inputs each: `tests/nodes/test_every_mode.py`. A sample must
agree within 1e-4, which is relative for values above 1. At most 2% of an output's samples may miss
that, and only with a value that Cycles spans when the inputs move by two millionths: at a jump or a
pole, rounding decides. Textures are compared in `tests/textures/`.

Colours are taken to be linear Rec. 709, which is Blender's default working space.
"""
IN_SCRIPTS = """\
## In scripts

What the Math and Vector Math nodes do is mostly built in: `/`, `**`, `%`, `sqrt` and `normalize`
have Blender's safe results. The rest is in `converters`, which a converted script calls.
"""


def title(kind: str) -> str:
    """A node's name in Blender."""
    stem = re.sub("^(Shader|Geometry|Function)?Node", "", kind)
    if stem in TITLES:
        return TITLES[stem]
    prefix = next(filter(stem.startswith, SUFFIXES), "")
    words = re.sub("(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", stem.removeprefix(prefix))
    return words + SUFFIXES.get(prefix, "")


def table(heads: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [heads, ("---",) * len(heads), *sorted(rows, key=lambda row: row[0].lower())]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def section(support: str) -> str:
    heading, text = SECTIONS[support]
    rows: list[tuple[str, ...]] = [
        (title(kind), f"`{kind}`", sentence(entry.note))
        for kind, entry in all_kinds().items()
        if entry.support == support
    ]
    return f"## {heading}\n\n{text}\n\n{table(('Node', 'Type', 'Notes'), rows)}"


def sentence(note: str) -> str:
    return note and note[0].upper() + note[1:].removesuffix(".") + "."


def functions() -> str:
    rows: list[tuple[str, ...]] = [
        (f"`{name}`", getattr(converters, name).__doc__.splitlines()[0])
        for name in converters.__all__
    ]
    return table(("Function", "Gives"), rows)


def manual() -> str:
    """The text of the page."""
    return "\n".join([INTRODUCTION, *map(section, SECTIONS), ACCURACY, IN_SCRIPTS, functions()])


if __name__ == "__main__":
    PAGE.write_text(manual(), encoding="utf-8", newline="\n")
