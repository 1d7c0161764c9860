"""Render the material presets: docs/gallery.md, its pictures, the README's strip and thumbnails.

With names, only those presets are rendered again. The page and the strip are always rewritten.
"""

from __future__ import annotations

import argparse
import io
import runpy
from pathlib import Path
from typing import Any

from PIL import Image

from shadeloom import preview
from shadeloom.edsl.program import Parameter
from shadeloom.loading.presets import BUILT_IN, Preset, categories, list_presets
from shadeloom.loading.resolve import load, load_material

DOCS = Path(__file__).parents[1] / "docs"
PAGE, PICTURES, STRIP = DOCS / "gallery.md", DOCS / "images/gallery", DOCS / "images/gallery.webp"
THUMBNAILS = BUILT_IN / "thumbnails"
KERNEL_PICTURES = DOCS / "images/kernels"
KERNELS = runpy.run_path(str(Path(__file__).with_name("gallery_kernels.py")))["SHOWN"]
SIDE, THUMBNAIL_SIDE, STRIP_SIDE, STRIP_GAP = 384, 128, 200, 8
SAMPLES = 16
COLUMNS = 7
IN_THE_STRIP = (
    "oak marble patina brick hammered_copper mossy_rock",
    "lava terrazzo quilted_leather stylized_stone gravel worn_paint",
)
COMMON = ("scale", "seed")
INTRODUCTION = """\
# Gallery

<!-- Written by `python tools/gallery.py`. -->

Each material is a short script: copy one to start your own. The pictures are the default bake on a
2 m ball, drawn by [the preview](command-line.md#preview).

```sh
shadeloom preview marble -o marble.png --set veins=0.8
shadeloom bake model.glb -o baked.glb --material marble --set scale=4
shadeloom bake tile --material marble -o marble/
```

Patterns are in object space, and sized to read on Blender's 2 m default objects. Every preset also
takes `scale` (0.01 to 100; higher gives finer detail) and `seed` (0 to 1000). Colours are linear.
Each can be baked as a [seamless tile](tiles.md), except `weathering`, which follows its mesh.
"""


def built_in_materials() -> list[Preset]:
    # Naming the built-in folder as the user's keeps SHADELOOM_PRESETS out of it.
    return [preset for preset in list_presets(BUILT_IN) if preset.kind == "material"]


def page() -> str:
    """The text of docs/gallery.md."""
    presets = built_in_materials()
    indexes = [
        _index(name, [each.name for each in presets if each.matches(category=name)])
        for name in categories(presets)
    ]
    kernels = [each for each in list_presets(BUILT_IN) if each.name in KERNELS]
    indexes.append(_index("Kernels that feed materials", [each.name for each in kernels]))
    return "\n".join([INTRODUCTION, *indexes, *map(_section, presets + kernels)])


def _index(category: str, names: list[str]) -> str:
    cells = [f"[{_picture(name, 120)}<br>{name}](#{name})" for name in names]
    columns = min(len(cells), COLUMNS)
    rows = [cells[start : start + columns] for start in range(0, len(cells), columns)]
    lines = ["|" * (columns + 1), "|:-:" * columns + "|", *(f"| {' | '.join(r)} |" for r in rows)]
    return "\n".join([f"**{category}**\n", *lines, ""])


def _picture(name: str, width: int) -> str:
    folder = KERNEL_PICTURES if name in KERNELS else PICTURES
    return f'<img src="images/{folder.name}/{name}.webp" width="{width}" alt="{name}">'


def _section(preset: Preset) -> str:
    parameters = load(str(preset.path)).parameters
    shown = f" {KERNELS[preset.name][1]}" if preset.name in KERNELS else ""
    script = preset.path.relative_to(BUILT_IN).as_posix()
    lines = [
        f"## {preset.name}\n",
        f"{_picture(preset.name, SIDE * 2 // 3)}\n",
        f"{preset.description}{shown} [Script](../presets/{script})\n",
        "| Parameter | Default | Range | Meaning |\n|---|---|---|---|",
        *(_row(each) for each in parameters if each.name not in COMMON),
    ]
    return "\n".join(lines) + "\n"


def _row(parameter: Parameter) -> str:
    default: Any = parameter.default
    scalars = default if isinstance(default, tuple) else [default]
    numbers = ", ".join(f"{x:.3g}" if isinstance(x, float) else str(x) for x in scalars)
    limits = "colour" if parameter.min is None else f"{parameter.min:.9g} to {parameter.max:.9g}"
    if isinstance(default, bool):
        numbers, limits = "on" if default else "off", "on or off"
    return f"| `{parameter.name}` | {numbers} | {limits} | {parameter.description} |"


def _rendered(material: Any) -> Image.Image:
    scene = preview.on_ball(material, size=SIDE)
    return Image.open(io.BytesIO(preview.render(scene, SIDE, samples=SAMPLES).png()))


def draw(preset: Preset) -> None:
    """Write a preset's picture, and a material's thumbnail."""
    if preset.name in KERNELS:
        picture = _rendered(KERNELS[preset.name][0])
        picture.save(KERNEL_PICTURES / f"{preset.name}.webp", quality=80, method=5)
        return
    picture = _rendered(load_material(str(preset.path)))
    picture.save(PICTURES / f"{preset.name}.webp", quality=80, method=5)
    small = picture.resize((THUMBNAIL_SIDE,) * 2, Image.Resampling.LANCZOS)
    small.save(THUMBNAILS / f"{preset.name}.webp", quality=70, alpha_quality=30, method=6)


def draw_strip() -> None:
    rows, step = [row.split() for row in IN_THE_STRIP], STRIP_SIDE + STRIP_GAP
    strip = Image.new("RGBA", (step * len(rows[0]) - STRIP_GAP, step * len(rows) - STRIP_GAP))
    for y, row in enumerate(rows):
        for x, name in enumerate(row):
            with Image.open(PICTURES / f"{name}.webp") as picture:
                small = picture.resize((STRIP_SIDE,) * 2, Image.Resampling.LANCZOS)
            strip.paste(small, (x * step, y * step))
    strip.save(STRIP, quality=85, method=5)


def main() -> None:
    presets = {preset.name: preset for preset in built_in_materials()}
    presets |= {each.name: each for each in list_presets(BUILT_IN) if each.name in KERNELS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PRESET")
    names = parser.parse_args().names or list(presets)
    if unknown := set(names) - set(presets):
        parser.error(f"the gallery has no preset {min(unknown)}")
    for folder in (PICTURES, KERNEL_PICTURES, THUMBNAILS):
        folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        print(name, flush=True)
        draw(presets[name])
    draw_strip()
    PAGE.write_text(page(), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
