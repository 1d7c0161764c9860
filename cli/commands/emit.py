"""Print the source that a material, a kernel or a graph traces to."""

from __future__ import annotations

import argparse
import io
import sys
from contextlib import redirect_stdout

from ..options import MATERIAL_HELP, usage_errors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("material", metavar="M", help=MATERIAL_HELP)
    parser.add_argument(
        "--target", choices=("wgsl", "osl", "cuda"), default="wgsl", help="default: %(default)s"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="the value of a parameter that has a Python type",
    )


def run(arguments: argparse.Namespace) -> None:
    from ...loading.resolve import load
    from ...loading.values import parse_assignments
    from ...runtime.foreign import text_of
    from ...runtime.graphs.plan import Plan

    with redirect_stdout(sys.stderr):  # what the script prints is no part of the source
        thing = load(arguments.material)
        with usage_errors():
            fixed, _ = thing.split(parse_assignments(thing.parameters, arguments.set))
        program = thing.program(arguments.target, **fixed)
    source = program.source if isinstance(program, Plan) else text_of(program)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    print(source.rstrip("\n"))
