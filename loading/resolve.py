"""From what a user names, a preset, `script.py[:name]` or a bundle, to what it defines.

Loading runs the script. While it and the modules that it imports stay unchanged, loading it again
gives the same object, so nothing is traced twice. Trace under `failures.script_errors()`.
"""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

from ..edsl.calls.kernel import KernelSource
from ..edsl.calls.material import Material
from ..edsl.errors import ShadeloomError
from ..runtime.bundles.container import MANIFEST, Container, is_bundle
from ..runtime.bundles.entries import Runnable
from ..runtime.bundles.loading import is_code, load_bundle
from ..runtime.bundles.reading import Trust, refusing
from ..runtime.errors import NeedsTrust
from ..runtime.foreign import NATIVE
from ..runtime.graphs.graph import Graph
from .failures import suggest
from .presets import preset_files
from .script import Script, beside_script, run_file, run_text

_KERNELS = KernelSource, Graph
_NAMED = re.compile(r"(.{2,}):([\w\x80-\U0010ffff]+)")  # One letter before it is a drive.
_user_folder: ContextVar[Path | None] = ContextVar("the user's presets", default=None)


def load(
    spec: str, user_folder: Path | None = None, *, trust: Trust = False, prefer_kernel: bool = False
) -> Runnable:
    """What a preset's name, `script.py[:name]`, `bundle[:artifact]` or a file of code stands for.

    Native artifacts need `trust`: True, or a function that is asked with the path.
    """
    path, name = locate(spec, user_folder)
    with _presets_in(user_folder):
        if _is_script(path):
            return _choose(run_file(path), name, _KERNELS if prefer_kernel else object)
        return _bundled(path, name, trust)


def load_material(spec: str, user_folder: Path | None = None) -> Material:
    """The material of a preset's name, `script.py[:name]` or a bundle, to call in another.

    Call it at the top of a script. A relative path then starts at that script's folder.
    """
    path, name = locate(spec, user_folder)
    if _is_script(path):
        with _presets_in(user_folder):
            found = _choose(run_file(path), name, prefer=Material)
    elif name in NATIVE:
        raise ShadeloomError(f"a material is baked from its bundle's source: leave out ':{name}'")
    else:
        found = _bundled(path, name, trust=False)
    if not isinstance(found, Material):
        raise ShadeloomError(f"'{spec}' is a kernel, and a @material is needed here")
    return found


def load_kernel(spec: str, user_folder: Path | None = None) -> KernelSource | Graph:
    """As `load_material`, for a kernel or a graph: for `computed`, or as a step of a graph."""
    found = load(spec, user_folder, prefer_kernel=True)
    if isinstance(found, Material):
        raise ShadeloomError(f"'{spec}' is a material, and a @kernel or a @graph is needed here")
    return found


def load_text(
    source: str,
    label: str,
    name: str | None = None,
    user_folder: Path | None = None,
    *,
    prefer_kernel: bool = False,
) -> Runnable:
    """As `load`, for a script that is in no file. Errors give `label` as the file's name."""
    with _presets_in(user_folder):
        return _choose(run_text(source, label), name, _KERNELS if prefer_kernel else object)


@contextmanager
def _presets_in(user_folder: Path | None) -> Iterator[None]:
    """A script that loads presets finds the same ones as whoever loads it."""
    outer = _user_folder.set(user_folder or _user_folder.get())
    try:
        yield
    finally:
        _user_folder.reset(outer)


def split_spec(spec: str) -> tuple[str, str | None]:
    """The file or preset, and the name after the colon if there is one."""
    named = _NAMED.fullmatch(spec)
    return (named[1], _as_identifier(named[2])) if named else (spec, None)


def locate(spec: str, user_folder: Path | None = None) -> tuple[Path, str | None]:
    """The file that `load` would run, and the name that it would take from it. Runs nothing."""
    where, name = split_spec(spec)
    if not where:
        raise ShadeloomError("the name is empty: give a preset's, script.py[:name] or a bundle")
    path = beside_script(Path(os.path.expanduser(where)))
    if path.suffix.lower() == ".py":
        if not os.path.isfile(path):
            raise ShadeloomError(f"there is no script at {path}")
        return path, name
    presets = preset_files(user_folder or _user_folder.get())
    for preset, (_, file) in presets.items():
        if _as_identifier(preset) == _as_identifier(where):
            return file, name
    if path.name == MANIFEST and is_bundle(path.parent):
        return path.parent, name
    if is_bundle(path) or (is_code(path) and os.path.isfile(path)):
        return path, name
    if os.path.isdir(path):
        raise ShadeloomError(f"{path} is not a bundle: it has no {MANIFEST}")
    if os.path.isfile(f"{path}.py"):
        raise ShadeloomError(f"there is no preset '{where}'. For the script, write {where}.py")
    if path.suffix.lower() == ".zip" or is_code(path):
        raise ShadeloomError(f"there is no file at {path}")
    if path.suffix or len(Path(where).parts) > 1:
        raise ShadeloomError(f"'{spec}' is neither a preset's name, script.py[:name] nor a bundle")
    raise ShadeloomError(f"there is no preset '{where}'. {suggest(where, presets, 'presets')}")


def _as_identifier(name: str) -> str:
    """As Python stores it. A file name from macOS has its accents apart from their letters."""
    return unicodedata.normalize("NFKC", name)


def _is_script(path: Path) -> bool:
    return path.suffix.lower() == ".py"


def _bundled(path: Path, name: str | None, trust: Trust) -> Runnable:
    """Only what needs no consent is kept, so that consent is asked each time."""
    if name is None and is_bundle(path):
        with refusing(path):
            digest = Container(path).digest
        with suppress(NeedsTrust):
            return _kept_bundle(path.resolve(), digest)
    found: Runnable = load_bundle(path, artifact=name, trust=trust)
    return found


@lru_cache(maxsize=32)
def _kept_bundle(path: Path, _digest: str) -> Runnable:
    found: Runnable = load_bundle(path)
    return found


def _choose(script: Script, name: str | None, prefer: type | tuple[type, ...] = object) -> Runnable:
    found = {
        key: value for key, value in vars(script.module).items() if isinstance(value, Runnable)
    }
    if not found:
        raise ShadeloomError(f"{script.label} defines no @material and no @kernel")
    if name:
        if name not in found:
            hint = suggest(name, found, "names")
            raise ShadeloomError(f"{script.label} has no material or kernel '{name}'. {hint}")
        return found[name]
    names = [key for key in found if isinstance(found[key], prefer)] or list(found)
    names = [key for key in names if script.defines(found[key])] or names
    names = [key for key in names if not key.startswith("_")] or names
    if (own := _as_identifier(script.name)) in names:
        return found[own]
    if any(
        getattr(found[key], "reads_kernels", False) for key in names
    ):  # the kernels beside it feed it
        names = [key for key in names if isinstance(found[key], Material)]
    if any(isinstance(found[key], Graph) for key in names):  # the kernels beside it are its steps
        names = [key for key in names if not isinstance(found[key], KernelSource)]
    if len({id(found[key]) for key in names}) > 1:
        example = f"{Path(script.label).name}:{names[0]}"
        raise ShadeloomError(f"{script.label} defines {', '.join(names)}: name one, as {example}")
    return found[names[0]]
