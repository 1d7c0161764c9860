"""Print the source that a material or a kernel traces to."""

from __future__ import annotations

import argparse
import io
import sys
from contextlib import redirect_stdout

from ..options import MATERIAL_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("material", metavar="M", help=MATERIAL_HELP)
    parser.add_argument(
        "--target", choices=("wgsl", "osl", "cuda"), default="wgsl", help="default: %(default)s"
    )


def run(arguments: argparse.Namespace) -> None:
    from ...loading.resolve import load

    with redirect_stdout(sys.stderr):  # what the script prints is no part of the source
        source = load(arguments.material).program(arguments.target).source
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    print(source.rstrip("\n"))
