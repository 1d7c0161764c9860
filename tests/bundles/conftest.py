import functools
from pathlib import Path

import pytest

from shadeloom.cli.main import main

SUBJECTS = Path(__file__).with_name("bundle_subjects.py")


@pytest.fixture(scope="session")
def shelf(tmp_path_factory):
    return tmp_path_factory.mktemp("bundles")


@pytest.fixture(scope="session")
def exported(shelf):
    """The folder of a preset or of one of the subjects, exported once. Tests must not change it."""

    @functools.cache
    def export(name, *options, suffix=""):
        path = shelf / f"{name}_{export.cache_info().misses}{suffix}"
        spec = f"{SUBJECTS}:{name}" if f"def {name}(" in SUBJECTS.read_text() else name
        assert main(["export", spec, "-o", str(path), *options]) == 0
        return path

    return export
