"""Symbolic links, which Windows allows only to some users, and Wine only pretends to make."""

import os
from contextlib import suppress

import pytest


def link_or_skip(path, target):
    with suppress(*[OSError] * (os.name == "nt")):
        path.symlink_to(target)
    if not path.is_symlink():
        pytest.skip("needs symbolic links")
