"""Bake a folder or a TOML job list, skipping what is unchanged."""

from __future__ import annotations

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    from ..batch.bake_options import add_options

    add = parser.add_argument
    add("jobs", metavar="JOBS", help="a folder of .blend and glTF files, or a .toml job list")
    add("-o", "--output", metavar="FOLDER", help="default: baked/, in JOBS or beside it")
    add("--name", metavar="PATTERN", help="of each output, as {input}.glb or {input}/ for maps")
    add("--force", action="store_true", help="also bake what is unchanged")
    add("--dry-run", action="store_true", help="list and check the jobs, and write nothing")
    add("--no-pictures", action="store_true", help="draw none for the contact sheet")
    add("--timeout", type=float, default=3600, metavar="SECONDS", help="for a job (default: 3600)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--workers", type=int, default=1, metavar="N", help="jobs at a time (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..batch.running import run_batch

    run_batch(arguments)
