"""A job's keys. They are taken from the parser of `shadeloom bake`, so the two cannot differ."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from ..commands import bake
from ..options import Parser, UsageError

_NOT_FOR_JOBS = ("help", "output", "report", "dry_run")


@cache
def bake_parser() -> argparse.ArgumentParser:
    """What reads one job's command line."""
    parser = Parser(prog="shadeloom bake")
    bake.add_arguments(parser)
    parser.set_defaults(verbose=False)
    return parser


@cache
def options() -> dict[str, argparse.Action]:
    """By key, which is the flag without its dashes in front."""
    return {
        max(action.option_strings, key=len).lstrip("-"): action
        for action in bake_parser()._actions
        if action.option_strings and action.dest not in _NOT_FOR_JOBS
    }


def grants_trust(key: str) -> bool:
    """Whether only the command line may give this option."""
    return key.startswith("trust")


def add_options(parser: argparse.ArgumentParser) -> None:
    """Accept the same options, unchecked and without defaults."""
    add = parser.add_argument_group("for every job, as in `shadeloom bake`").add_argument
    for key, action in options().items():
        form: dict[str, Any] = {"action": "store_true"}
        if action.nargs != 0:
            form = {"metavar": action.metavar, "choices": action.choices, "type": action.type}
            form |= {"nargs": action.nargs, "const": action.const}
            form["action"] = "append" if _repeats(action) else "store"
        add(f"--{key}", dest=key, default=argparse.SUPPRESS, help=action.help, **form)


def given_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those that `add_options` found."""
    return {key: value for key, value in vars(arguments).items() if key in options()}


def assignments(value: Any) -> dict[str, Any]:
    """The value of `set` as a table. It may also be NAME=VALUE, or a list of those."""
    if isinstance(value, dict):
        return value
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) and "=" in text for text in texts):
        raise UsageError(f"set takes names with values, as {{ wear = 0.5 }}, not {value!r}")
    return {name.strip(): text for name, _, text in (each.partition("=") for each in texts)}


def command_line(settings: Mapping[str, Any]) -> list[str]:
    """The flags for these keys. A value is joined to its flag, so it is never taken for another."""
    return [word for key in sorted(settings) for word in _words(key, settings[key])]


def as_text(value: Any) -> str:
    """A TOML value as it would be typed."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return ",".join(map(as_text, value))
    return json.dumps(value, default=str)


def _repeats(action: argparse.Action) -> bool:
    return isinstance(action, argparse._AppendAction)


def _words(key: str, value: Any) -> Iterator[str]:
    action = options()[key]
    if value is False:
        return
    if value is True and action.nargs in (0, "?"):
        yield f"--{key}"
    elif action.nargs == 0:
        raise UsageError(f"{key} is true or false, without quotes, not {value!r}")
    elif key == "set":
        yield from (f"--set={name}={as_text(value[name])}" for name in sorted(value))
    elif isinstance(value, list) and _repeats(action):
        yield from (f"--{key}={as_text(item)}" for item in value)
    elif isinstance(value, list):
        raise UsageError(f"{key} takes one value. For a job with each, write sweep.{key} = [...]")
    elif value is True or isinstance(value, dict):
        raise UsageError(f"{key} takes text or a number, not {as_text(value)}")
    else:
        yield f"--{key}={as_text(value)}"
