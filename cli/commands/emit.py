"""Print the source that a material, a kernel or a graph traces to."""

from __future__ import annotations

import argparse
import io
import sys
from contextlib import redirect_stdout

from ..options import MATERIAL_HELP, add_set_option, one_of, read_values, usage_errors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("material", metavar="M", help=MATERIAL_HELP)
    parser.add_argument(
        "--target", **one_of("wgsl", "osl", "cuda"), default="wgsl", help="default: %(default)s"
    )
    add_set_option(parser, "a parameter that has a Python type")


def run(arguments: argparse.Namespace) -> None:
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
