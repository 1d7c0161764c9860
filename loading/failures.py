"""Turning whatever a script raises into a short message at the script's own line."""

from __future__ import annotations

import difflib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..edsl.errors import Cancelled, ShadeloomError
from ..edsl.tracer.location import Location

SCRIPT_MARK = "__shadeloom_script__"  # a global of every module that the loader runs


class ScriptError(ShadeloomError):
    """A script could not be read, or raised an exception, which is this one's cause."""


@contextmanager
def script_errors() -> Iterator[None]:
    """Wrap anything that may run a script's code: loading it, tracing it, baking it.

    An exception that passed through a script leaves as a ShadeloomError that has a location.
    Others are not the script's doing, and leave as they are.
    """
    try:
        yield
    except Cancelled:
        raise
    except ShadeloomError as error:
        error.location = error.location or _script_line(error)
        raise
    except (Exception, SystemExit) as error:
        location = _script_line(error)
        if location is None:
            raise
        raise ScriptError(_describe(error), location) from error


def suggest(name: str, known: Iterable[str], plural: str) -> str:
    """The end of a message about an unknown name: the likely one, or else all of them."""
    by_folded = {each.casefold(): each for each in sorted(known)}
    if close := difflib.get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    if not by_folded:
        return f"There are no {plural}."
    return f"The {plural} are: {', '.join(by_folded.values())}."


def _script_line(error: BaseException) -> Location | None:
    """The innermost line of a script that the exception passed through."""
    lines = [
        Location(frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if SCRIPT_MARK in frame.f_globals
    ]
    return lines[-1] if lines else None


def _describe(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return "the script called exit(): remove the call"
    # Python's own last line, which from 3.12 on carries its "Did you mean".
    report = traceback.TracebackException.from_exception(error, lookup_lines=False)
    lines = [line.strip() for line in report.format_exception_only() if not line.startswith(" ")]
    return "\n".join(lines)
