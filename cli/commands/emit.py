"""Write a material as a live shader for an engine, or print the source that it traces to."""

from __future__ import annotations

import argparse
import io
import sys
from contextlib import redirect_stdout

from ...engines.targets import DEFAULT_MASK_SIZE, TARGETS
from ..options import (
    BACKENDS,
    MATERIAL_HELP,
    UsageError,
    add_set_option,
    one_of,
    read_values,
    usage_errors,
)

_PRINTED = ("wgsl", "osl", "cuda")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("material", metavar="M", help=f"{MATERIAL_HELP}; for an engine, also FILE.blend:MATERIAL")
    add("--target", **one_of(*_PRINTED, *TARGETS), default="wgsl", help="default: %(default)s")
    add("-o", "--output", metavar="DIR", help="the folder for an engine's files")
    add_set_option(parser, "a parameter's value")
    add("--model", help="ball, plane, cube, sphere or a glTF file, to wear M (default: ball)")
    masks = f"of the map for masks (default: {DEFAULT_MASK_SIZE})"
    add("--mask-size", metavar="N", help=masks)
    add("--strict", action="store_true", help="write nothing if there is a warning")
    add("--trust-scripts", action="store_true", help="run the scripts that a .blend names")
    add("--trust-paths", action="store_true", help="let a glTF name files outside its folder")
    add("--backend", **one_of(*BACKENDS), default="wgpu", help="for masks (default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    from ..emitting import split_blend, write

    if arguments.target in TARGETS:
        write(arguments)
        return
    for_engines = {
        "-o": arguments.output,
        "--model": arguments.model,
        "--mask-size": arguments.mask_size,
        "a .blend": split_blend(arguments.material),
    }
    if given := [name for name, value in for_engines.items() if value is not None]:
        raise UsageError(
            f"{given[0]} needs an engine as --target: {', '.join(TARGETS)}."
            f" The source for {arguments.target} is printed, from a preset or a script"
        )
    _print_source(arguments)


def _print_source(arguments: argparse.Namespace) -> None:
    from ...loading.resolve import load
    from ...runtime.foreign import text_of
    from ...runtime.graphs.plan import GraphPlan
    from ..console import say

    with redirect_stdout(sys.stderr):  # what the script prints is no part of the source
        thing = load(arguments.material)
        values = read_values(thing, arguments.set)
        with usage_errors():
            fixed, _ = thing.split(values)
        program = thing.program(arguments.target, **fixed)
    if uniforms := [name for name in values if name not in fixed]:
        say(f"warning: the source is the same for any {', '.join(uniforms)}, which a run sets")
    source = program.source if isinstance(program, GraphPlan) else text_of(program)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    print(source.rstrip("\n"))
