"""Run compiled artifacts and their source on the same input, and compare every byte."""

from __future__ import annotations

import argparse

from ...edsl.errors import ShadeloomError
from ..options import ARTIFACTS, add_set_option, one_of, read_path, read_values


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "bundle", metavar="BUNDLE", help="a bundle, or a hand-written kernel's file"
    )
    parser.add_argument(
        "--artifact",
        action="append",
        default=[],
        **one_of(*ARTIFACTS),
        help="default: each kind that is there",
    )
    add_set_option(parser, "a parameter")
    parser.add_argument("--trust-scripts", action="store_true", help="let the artifacts run")


def run(arguments: argparse.Namespace) -> None:
    from ...runtime.bundles.loading import load_bundle
    from ...runtime.bundles.verifying import artifacts_of, verify
    from ...runtime.errors import NeedsTrust
    from ..console import say

    path, trust = read_path(arguments.bundle), arguments.trust_scripts
    values = read_values(load_bundle(path, trust=trust), arguments.set)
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
