"""Run compiled artifacts and their source on the same input, and compare every byte."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from ...edsl.errors import ShadeloomError
from ..console import say
from ..options import usage_errors


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="BUNDLE", help="or a hand-written kernel's file")
    parser.add_argument(
        "--artifact",
        action="append",
        default=[],
        choices=("ptx", "cubin", "fatbin", "spv"),
        help="default: each kind that is there",
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="a parameter's value"
    )
    parser.add_argument("--trust-scripts", action="store_true", help="let the artifacts run")


def run(arguments: argparse.Namespace) -> None:
    from ...loading.values import parse_assignments
    from ...runtime.bundles.loading import load_bundle
    from ...runtime.bundles.verifying import artifacts_of, verify
    from ...runtime.errors import NeedsTrust

    path, trust = Path(os.path.expanduser(arguments.bundle)), arguments.trust_scripts
    parameters = load_bundle(path, trust=trust).parameters
    with usage_errors():
        values = parse_assignments(parameters, arguments.set)
    artifacts, failed = list(dict.fromkeys(arguments.artifact)) or artifacts_of(path, trust), []
    if not artifacts:
        raise ShadeloomError(f"{path} is sound, but has no artifact: export it with --artifact")
    for artifact in artifacts:
        try:
            for line in verify(path, artifact, values, trust):
                print(line)
        except NeedsTrust:
            raise
        except ShadeloomError as error:
            failed.append(f".{artifact}")
            say(f".{artifact}: {error}")
    if failed:
        raise ShadeloomError(f"{', '.join(failed)} did not pass")
