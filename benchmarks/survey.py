"""Export real scenes with the default settings, and judge each against its own Cycles render.

SHADELOOM_CORPUS names the scenes. The judge and the builder of cases are in `tools` beside it.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from shadeloom.gltf.document import Document

MATERIALS = ("05_snow", "06_reptile", "14_ornate", "23_planet")
CASES = ("constant_material_unwrap", "folded_quad_unwrap", "many_islands_unwrap", "yard")
VALIDATOR = Path(__file__).parents[1] / "tests" / "support" / "npm" / "validate.js"
MOST_SECONDS = 60
GOOD_DB = 30


def run(*command: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)


def sources(corpus: Path, folder: Path) -> dict[str, Path]:
    """The real scenes, and where the cases will be built."""
    scenes = [*corpus.glob("scenes/*.blend"), *corpus.glob("scenes/*/*.blend")]
    found = {
        path.relative_to(corpus).parts[1].removesuffix(".blend"): path for path in sorted(scenes)
    }
    found |= {name: corpus / "materials" / f"{name}.blend" for name in MATERIALS}
    return found | {name: folder / f"{name}.blend" for name in CASES}


def faults(output: Path) -> int:
    """How many errors the Khronos validator finds."""
    (report,) = json.loads(run("node", VALIDATOR, output).stdout)
    return int(report["issues"]["numErrors"])


def judged(judge: Path, source: Path, output: Path) -> float:
    view = ["--own-camera", "--size", "512"] if source.stem in CASES else []
    picture = output.with_suffix(".png")
    done = run(sys.executable, judge, source, output, "--picture", picture, *view)
    return float(done.stdout.rpartition("figure ")[2].split()[0])


def survey(corpus: Path, folder: Path, names: list[str], options: list[str]) -> bool:
    """Print a row for each. True if all gave a valid file in time."""
    tools, figures, times, is_sound = corpus.parent / "tools", [], [], True
    print(f"{'Scene':26}{'dB':>6}{'MB':>8}{'Materials':>11}{'Sets':>6}{'Seconds':>9}")
    for name, source in sources(corpus, folder).items():
        if names and name not in names:
            continue
        if name in CASES:
            run(sys.executable, tools / "cases.py", name, source)
        output, report = folder / f"{name}.glb", folder / f"{name}.json"
        command = sys.executable, "-m", "shadeloom", "bake", source, "-o", output
        started = time.perf_counter()
        done = run(*command, "--report", report, *options)
        seconds = time.perf_counter() - started
        if done.returncode or faults(output):
            print(f"{name:26}FAILED: {done.stderr.strip() if done.returncode else 'not valid'}")
            is_sound = False
            continue
        figure = judged(tools / "compare_scene.py", source, output)
        materials = Document.load(output).all("materials")
        sets = json.loads(report.read_bytes())["sets"]
        size = output.stat().st_size / 1e6
        print(
            f"{name:26}{figure:6.1f}{size:8.2f}{len(materials):11}{len(sets):6}{seconds:9.1f}",
            flush=True,
        )
        is_sound &= seconds < MOST_SECONDS
        if name not in CASES:
            figures.append(figure)
            times.append(seconds)
    if figures:
        good = sum(figure >= GOOD_DB for figure in figures)
        print(f"{good} of {len(figures)} real scenes reach {GOOD_DB} dB.", end=" ")
        print(f"The median takes {statistics.median(times):.1f} s, the slowest {max(times):.1f} s.")
    return is_sound


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the bake.")
    parser.add_argument("--only", action="append", default=[], metavar="SCENE")
    parser.add_argument("--keep", type=Path, help="a folder for the files and the judge's pictures")
    arguments, options = parser.parse_known_args()
    if not (corpus := os.environ.get("SHADELOOM_CORPUS")):
        parser.error("SHADELOOM_CORPUS is not set")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        return 0 if survey(Path(corpus).resolve(), folder, arguments.only, options) else 1


if __name__ == "__main__":
    sys.exit(main())
