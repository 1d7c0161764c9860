"""Choosing a command, and turning its outcome into a message and an exit status."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import pkgutil
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from ..edsl.errors import ShadeloomError
from ..loading.failures import script_errors, suggest
from . import commands as command_modules
from .console import say
from .options import Parser, UsageError

FAILURE, WRONG_USAGE, INTERRUPTED = 1, 2, 130


class _Signalled(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(f"stopped by {signal.Signals(number).name}")
        self.status = 128 + number


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and give its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # any name must print, in any console's encoding
            stream.reconfigure(errors="backslashreplace")
    verbose = False
    try:
        arguments = _parse(sys.argv[1:] if argv is None else argv)
        verbose = arguments.verbose
        with _signals_interrupt(), script_errors():
            arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt as stop:
        with suppress(OSError):  # The terminal may be what has gone.
            say("interrupted")
        return stop.status if isinstance(stop, _Signalled) else INTERRUPTED
    except BrokenPipeError:  # as in `shadeloom emit ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILURE
    except Exception as error:  # noqa: BLE001 - the last place before the user's terminal
        if verbose:
            traceback.print_exc()
        say(f"error: {explain(error)}")
        return WRONG_USAGE if isinstance(error, UsageError) else FAILURE
    return 0


@contextmanager
def _signals_interrupt() -> Iterator[None]:
    """`kill`, a time-out or a closed terminal then cleans up as Ctrl-C does."""

    def interrupt(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # A second one ends the process at once.
        raise _Signalled(number)

    is_main = threading.current_thread() is threading.main_thread()
    with ExitStack() as stack:
        for number in signal.Signals if is_main else ():
            if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
                stack.callback(signal.signal, number, signal.signal(number, interrupt))
        yield


def _parse(words: Sequence[str]) -> argparse.Namespace:
    """Only the command that is named gets imported, if one is."""
    names = [name for _, name, _ in pkgutil.iter_modules(command_modules.__path__)]
    first = next(iter(words), "-")
    if first not in names and not first.startswith("-"):
        raise UsageError(f"there is no command '{first}'. {suggest(first, names, 'commands')}")
    parser = Parser(
        prog="shadeloom",
        description="Bake procedural materials on the GPU.",
        epilog="`shadeloom COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    verbose = "show tracebacks and Blender's own output"
    parser.add_argument("--verbose", action="store_true", help=verbose)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in [first] if first in names else names:
        module = importlib.import_module(f"{command_modules.__name__}.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument(
            "--verbose", action="store_true", default=argparse.SUPPRESS, help=verbose
        )
        command.set_defaults(run=module.run)
    return parser.parse_args(words)


class _Version(argparse.Action):
    """Looks the version up only if it is asked for, as that is slow to import."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from .report import installed_version

        print(f"shadeloom {installed_version()}")
        parser.exit()


def explain(error: Exception) -> str:
    """The message for a failure, whatever was raised."""
    if isinstance(error, ShadeloomError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory: try a smaller size"
    return (
        f"a fault in Shadeloom itself ({type(error).__name__}: {error}). "
        "Please report it, with the traceback that --verbose shows"
    )
