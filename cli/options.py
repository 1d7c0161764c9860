"""Parsing that commands share. Whatever is wrong with the command line is a UsageError."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from ..edsl.errors import ShadeloomError

MATERIAL_HELP = "a preset's name, or script.py[:name]"


class UsageError(ShadeloomError):
    """The command line is wrong, and nothing has been done."""


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, and not under a screenful of usage."""

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`")


@contextmanager
def usage_errors() -> Iterator[None]:
    """Wrap the reading of options by code that knows nothing of the command line."""
    try:
        yield
    except ShadeloomError as error:
        raise UsageError(error.message) from error
