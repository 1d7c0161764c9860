"""List the materials and kernels that are known by name."""

from __future__ import annotations

import argparse
import json

from ...loading.presets import list_presets


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", help="print objects with name, kind, path and description"
    )


def run(arguments: argparse.Namespace) -> None:
    presets = list_presets()
    if arguments.json:
        print(json.dumps([preset._asdict() for preset in presets], indent=2, default=str))
        return
    width = max((len(preset.name) for preset in presets), default=0)
    for preset in presets:
        print(f"{preset.name:<{width}}  {preset.kind:<8}  {preset.description}".rstrip())
