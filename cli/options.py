"""Parsing that commands share. Whatever is wrong with the command line is a UsageError."""

from __future__ import annotations

import argparse
import os
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from ..edsl.errors import ShadeloomError

MATERIAL_HELP = "a preset's name, script.py[:name] or a bundle"
MODEL_SUFFIXES = (".glb", ".gltf")
BACKENDS = ("wgpu", "cuda")
ARTIFACTS = ("ptx", "cubin", "fatbin", "spv")


class UsageError(ShadeloomError):
    """The command line is wrong, and nothing has been done."""


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, and not under a screenful of usage.

    It takes no abbreviations, since a new option would break command lines that use them.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """A command refuses what it does not know itself, where its options can be suggested."""
        from ..loading.failures import suggest

        found, unknown = super().parse_known_args(args, namespace)
        if flags := [word.partition("=")[0] for word in unknown if word.startswith("--")]:
            hint = suggest(flags[0], self._option_string_actions, "options")
            raise UsageError(f"`{self.prog}` has no option {flags[0]}. {hint}")
        if unknown:
            self.error(f"'{unknown[0]}' is one argument too many: put quotes around spaces")
        return found, []


def one_of(*choices: str) -> dict[str, Any]:
    """For `add_argument`: a word from a list, in either case."""
    return {"choices": choices, "type": str.lower}


def add_set_option(parser: argparse.ArgumentParser, meaning: str) -> None:
    """`--set`, whose texts `read_values` takes."""
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help=f"{meaning}; repeatable"
    )


def read_values(
    thing: Any, assignments: Iterable[str], images: Collection[str] = ()
) -> dict[str, Any]:
    """What `--set` gives the parameters of a material, a kernel or a graph."""
    from ..loading.values import parse_assignments

    # Python keeps a name in this form, in which the keyboard's micro sign is the Greek letter.
    pairs = (text.partition("=") for text in assignments)
    texts = [unicodedata.normalize("NFKC", name) + "".join(rest) for name, *rest in pairs]
    with usage_errors():
        return parse_assignments(thing.parameters, texts, images)


def read_material_values(
    material: Any, assignments: Iterable[str], needs_images: bool = True
) -> dict[str, Any]:
    """As `read_values`, with the text that was typed for each input. See `with_images`."""
    from ..loading.feeds import GRID
    from ..loading.values import image_slots

    assignments = list(assignments)
    inputs = inputs_of(material, dict(map(_name_and_text, assignments)))
    texts = [*(x.name for x in inputs.slots), *inputs.feeds, *(f"{x}.{GRID}" for x in inputs.feeds)]
    values = read_values(inputs, assignments, texts)
    for name in image_slots(inputs):
        if not values.get(name) and (needs_images or "." in name):
            raise UsageError(f"{material.name} needs an image: write --set {name}=photo.png")
    return values


def _name_and_text(assignment: str) -> tuple[str, str]:
    name, _, text = assignment.partition("=")
    return unicodedata.normalize("NFKC", name.strip()), text.strip()


def inputs_of(material: Any, texts: Mapping[str, Any]) -> Any:
    """Its parameters and inputs, with those of the kernels that these values name."""
    from ..loading.feeds import Inputs
    from ..loading.resolve import load_kernel

    return Inputs(material, texts, load_kernel)


def with_images(
    material: Any, values: Mapping[str, Any], has_scene: bool = False
) -> dict[str, Any]:
    """What a bake takes. The files are opened through Python, and so count as inputs."""
    from ..files.image_files import ImageFile
    from ..loading.feeds import FromObject
    from ..loading.values import image_slots

    found, inputs = dict(values), inputs_of(material, values)
    for name in inputs.arrays.keys() & values.keys():
        if values[name].lower().endswith(".npy"):
            found[name] = _read_array(read_path(values[name]))
        elif has_scene:
            found[name] = FromObject(inputs.arrays[name], values[name])
        else:
            raise UsageError(f"{name} takes a .npy file, or with a .blend the name of an object")
    for name, layout in image_slots(inputs).items():
        if name not in values:
            continue
        file = ImageFile.parse(os.path.expanduser(values[name]))
        if file.needs_open_image_io:
            _find_open_image_io()
        found[name] = file.texels(layout)
    return dict(inputs.fed(found))


def _read_array(path: Path) -> Any:
    import numpy as np

    try:
        return np.load(path, allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it is no array of numpy's"
        raise ShadeloomError(f"cannot read {path}: {cause}") from error


def _find_open_image_io() -> None:
    """Blender's own serves where there is no other."""
    from importlib.util import find_spec

    if not find_spec("OpenImageIO") and find_spec("bpy"):
        from ..addon import bundled

        bundled.expose("OpenImageIO")


def material_files(spec: str | None) -> list[Path]:
    """The script that M names with the modules that it has imported, or its bundle's files."""
    from ..loading.resolve import locate
    from ..loading.script import imported_by
    from ..runtime.bundles.container import MANIFEST, listed_files

    with suppress(ShadeloomError):  # Loading it tells what is wrong.
        path, _ = locate(spec or "")
        if not path.is_dir():
            return [path, *imported_by(path)]
        return [path / name for name in (MANIFEST, *(listed_files(path) or ()))]
    return []


def read_path(text: str) -> Path:
    """A path as typed. Shells leave a `~` alone after `=`, and Windows does everywhere."""
    if not text:
        raise UsageError("a path is empty")
    return Path(os.path.expanduser(text))


def require_folder(text: str, files: str) -> None:
    """Refuse to make a folder of what looks like a file's name. `files` are the alternatives."""
    path = read_path(text)
    if path.suffix[1:2].isalpha() and not is_slashed(text) and not os.path.isdir(path):
        raise UsageError(
            f"the output is {files and f'{files} or '}a folder, not a {path.suffix} file. "
            f"For a folder of this name, write {path}{os.sep}"
        )


def is_slashed(text: str) -> bool:
    """Whether a path is marked as a folder's."""
    return text.endswith(("/", os.sep))


def require_blend(path: Path) -> None:
    """Say what is in the way of opening it, without the wait for Blender to start."""
    from importlib.util import find_spec

    if not os.path.isfile(path):
        raise ShadeloomError(f"there is no file at {path}")
    if find_spec("bpy") is None:
        raise ShadeloomError(
            "a .blend needs bpy: install Shadeloom's extra `blender`, on Python 3.11 or 3.13"
        )


@contextmanager
def usage_errors() -> Iterator[None]:
    """Wrap the reading of options by code that knows nothing of the command line."""
    try:
        yield
    except ShadeloomError as error:
        raise UsageError(error.message) from error
