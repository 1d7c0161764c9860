"""List the materials and kernels that are known by name."""

from __future__ import annotations

import argparse
import json

from ...loading.presets import categories, list_presets
from ..options import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="list only those with each of these words")
    add("--category", default="", metavar="C", help="list only those of this category")
    add(
        "--json",
        action="store_true",
        help="print objects with name, kind, path, description and category",
    )


def run(arguments: argparse.Namespace) -> None:
    every = list_presets()
    if not any(preset.matches(category=arguments.category) for preset in every):
        known = ", ".join(categories(every))
        raise UsageError(f"there is no category '{arguments.category}'. There are: {known}")
    search = " ".join(arguments.words)
    presets = [preset for preset in every if preset.matches(search, arguments.category)]
    if arguments.json:
        print(json.dumps([preset._asdict() for preset in presets], indent=2, default=str))
        return
    width = max((len(preset.name) for preset in presets), default=0)
    category_width = max((len(preset.category) for preset in presets), default=0)
    for preset in presets:
        start = f"{preset.name:<{width}}  {preset.kind:<8}  {preset.category:<{category_width}}"
        print(f"{start}  {preset.description}".rstrip())
