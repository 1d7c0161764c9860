"""Write a node material as a script that bakes the same maps."""

from __future__ import annotations

import argparse
import importlib.util
from contextlib import nullcontext
from pathlib import Path

from ...edsl.errors import ShadeloomError
from ..console import say, silenced
from ..options import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE.blend", type=Path)
    parser.add_argument("--material", metavar="NAME", required=True, help="its name in the file")
    parser.add_argument("-o", "--output", metavar="SCRIPT.py", type=Path, required=True)


def run(arguments: argparse.Namespace) -> None:
    if arguments.output.suffix != ".py":
        raise UsageError(f"a script's name ends in .py, unlike {arguments.output.name!r}")
    if importlib.util.find_spec("bpy") is None:
        raise ShadeloomError(
            "a .blend needs bpy: install Shadeloom's extra `blender`, on Python 3.11 or 3.13"
        )
    with nullcontext() if arguments.verbose else silenced():
        from ...addon import node_script
        from ...addon.blend_file import open_blend

        open_blend(arguments.file)
        script, warnings = node_script.convert(node_script.find_material(arguments.material))
        files = node_script.save(script, arguments.output)
    for warning in warnings:
        say(f"warning: {warning}")
    print(f"wrote {' and '.join(map(str, files))}")
