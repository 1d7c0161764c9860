"""Choosing a command, and turning its outcome into a message and an exit status."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import pkgutil
import sys
import traceback
from collections.abc import Sequence

from ..edsl.errors import ShadeloomError
from ..loading.failures import script_errors
from . import commands as command_modules
from .console import say
from .options import Parser, UsageError
from .report import installed_version

FAILURE, WRONG_USAGE, INTERRUPTED = 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and give its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # any name must print, in any console's encoding
            stream.reconfigure(errors="backslashreplace")
    verbose = False
    try:
        arguments = _parser().parse_args(argv)
        verbose = arguments.verbose
        with script_errors():
            arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("interrupted")
        return INTERRUPTED
    except BrokenPipeError:  # as in `shadeloom emit ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILURE
    except Exception as error:  # noqa: BLE001 - the last place before the user's terminal
        if verbose:
            traceback.print_exc()
        say(f"error: {_explain(error)}")
        return WRONG_USAGE if isinstance(error, UsageError) else FAILURE
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = Parser(prog="shadeloom", description="Bake procedural materials on the GPU.")
    parser.add_argument("--version", action="version", version=f"shadeloom {installed_version()}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for _, name, _ in pkgutil.iter_modules(command_modules.__path__):
        module = importlib.import_module(f"{command_modules.__name__}.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument(
            "--verbose", action="store_true", help="show tracebacks and Blender's own output"
        )
        command.set_defaults(run=module.run)
    return parser


def _explain(error: Exception) -> str:
    if isinstance(error, ShadeloomError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory: try a smaller size"
    return (
        f"a fault in Shadeloom itself ({type(error).__name__}: {error}). "
        "Please report it, with the traceback that --verbose shows"
    )
