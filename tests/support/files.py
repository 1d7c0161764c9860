"""Looking at files and JSON documents, and changing them."""

import os
from contextlib import suppress


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def contents(folder):
    found = {}
    for path in folder.rglob("*"):
        # On Windows a nameless file has a name until it is closed, and nobody else can open it.
        with suppress(*[PermissionError] * (os.name == "nt")):
            found[path.name] = path.is_file() and path.read_bytes()
    return found


def slots(value):
    """Each list or object within it, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from slots(value[key])
