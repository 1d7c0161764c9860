"""The web profile beside gltf-transform, which gets Shadeloom's plain export.

Each file goes to the Khronos validator, to Cycles beside the source scene, and to three.js beside
the plain export. SHADELOOM_CORPUS names the scenes, and the judge is in `tools` beside it.
"""

from __future__ import annotations

import argparse
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from survey import faults

PEER = "@gltf-transform/cli@4.5.1"
OPTIMIZE = "--texture-compress", "webp", "--simplify", "false"
# By scene: the side of its pictures, and the budgets to try.
SCENES = {"yard": (512, ["120kB", "60kB"]), "kitchen": (256, [])}


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"This failed: {' '.join(map(str, command))}\n{done.stderr}")
    return done.stdout


def peer(*arguments: object) -> None:
    run(
        shutil.which("npm"),
        "exec",
        "--yes",
        f"--package={PEER}",
        "--",
        "gltf-transform",
        *arguments,
    )


def files_of(source: Path, folder: Path, budgets: list[str]) -> dict[str, Path]:
    """By the label of their row. The first is the plain export."""
    ways = ["", "--profile web", *(f"--profile web --budget {size}" for size in budgets)]
    files = {way or "plain": folder / f"{source.stem}_{k}.glb" for k, way in enumerate(ways)}
    for way, path in zip(ways, files.values(), strict=True):
        run(sys.executable, "-m", "shadeloom", "bake", source, "-o", path, *way.split())
    files["gltf-transform"] = folder / f"{source.stem}_peer.glb"
    peer("optimize", files["plain"], files["gltf-transform"], *OPTIMIZE)
    return files


def in_cycles(judge: Path, source: Path, path: Path, size: int) -> float:
    """gltf-transform decodes the file, since not every Blender can."""
    peer("copy", path, decoded := path.with_suffix(".decoded.glb"))
    if faults(decoded):
        sys.exit(f"{path} is not valid once it is decoded")
    view = "--own-camera", "--size", size, "--picture", path.with_suffix(".png")
    return float(
        run(sys.executable, judge, source, decoded, *view).rpartition("figure ")[2].split()[0]
    )


def compare(corpus: Path, folder: Path, name: str) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    posed: Any = importlib.import_module("support.posed")
    tools, (size, budgets) = corpus.parent / "tools", SCENES[name]
    if not (source := corpus / "scenes" / f"{name}.blend").exists():
        run(sys.executable, tools / "cases.py", name, source := folder / source.name)
    files = files_of(source, folder, budgets)
    with posed.three_js(folder) as picture:
        drawn = {label: picture(path.name, size) for label, path in files.items()}
    for label, path in files.items():
        if faults(path):
            sys.exit(f"{path} is not valid")
        figure = in_cycles(tools / "compare_scene.py", source, path, size)
        shown = (
            "" if label == "plain" else f"{posed.decibels(drawn['plain'][0], drawn[label][0]):.1f}"
        )
        row = f"{path.stat().st_size / 1e3:10,.0f}{figure:12.2f}{shown:>14}{drawn[label][1]:8}"
        print(f"{name:10}{label:32}{row}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=SCENES)
    parser.add_argument("--keep", type=Path, help="a folder for the files and the judge's pictures")
    arguments = parser.parse_args()
    if not (corpus := os.environ.get("SHADELOOM_CORPUS")):
        parser.error("SHADELOOM_CORPUS is not set")
    print(f"{'Scene':10}{'File':32}{'kB':>10}{'Cycles, dB':>12}{'three.js, dB':>14}{'Draws':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name in arguments.only or SCENES:
            compare(Path(corpus).resolve(), folder, name)


if __name__ == "__main__":
    main()
