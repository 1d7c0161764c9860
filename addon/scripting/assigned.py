"""Sources as the sidebar stores them: on each material, and on the scene for a kernel.

All of this came out of a .blend file, so nothing but a preset runs without the user's permission.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ...edsl.errors import ShadeloomError
from .. import presets
from ..journal import Journal, is_editable
from ..layers import stored
from ..properties import is_stored
from ..stored import links, switch
from ..versions import FORMAT_VERSION
from . import controls, feeds, sources, trust


@dataclass
class _File:
    """A script on disk, as it was last loaded."""

    parts: list[Path]
    times: list[object]
    digest: str
    error: ShadeloomError | None


_files: dict[str, _File] = {}  # by spec
_text_errors: dict[str, ShadeloomError] = {}
_smart: set[str] = set()  # the specs of smart materials
serial = 0  # counts the loads, after which the sidebar may have something new to show


def source_of(material: Any) -> Any:
    """The stored source that replaces a material's nodes; None if nothing does."""
    if material is None or not is_stored(material):
        return None
    source = material.shadeloom
    return source if source.kind != "NODES" or source.version > FORMAT_VERSION else None


def sources_in(material: Any) -> list[Any]:
    """A material's presets and scripts: its own source, those of its layers, and their kernels."""
    layers = (each for each in stored.in_use(material) if each.kind in stored.SCRIPTED)
    own = [*filter(None, [source_of(material)]), *filter(is_chosen, layers)]
    holders = (*stored.parts(material), *(each for x in own for each in controls.in_use(x)))
    return [*own, *filter(is_chosen, feeds.feeds_in(holders))]


def sources_on(obj: Any) -> list[Any]:
    """Those in all of an object's materials."""
    return [source for material in dict.fromkeys(originals(obj)) for source in sources_in(material)]


def script_files() -> list[Path]:
    """The files that any material or layer names, hidden or not."""
    own = [each.shadeloom for each in bpy.data.materials if is_stored(each)]  # type: ignore[attr-defined]
    every = [source for stack in own for source in (stack, *stack.layers)]
    holders = [
        each for source in every for each in (*source.controls, *getattr(source, "masks", ()))
    ]
    every += feeds.feeds_in([*every, *holders])
    return [script for script in map(script_of, every) if isinstance(script, Path)]


def is_more_than_nodes(material: Any) -> bool:
    """Whether it has a source or layers, and so shows only when it is baked."""
    return bool(source_of(material)) or stored.has_layers(material)


def is_chosen(source: Any) -> bool:
    """False while its kind is set, and its script is not."""
    return source.kind == "PRESET" or script_of(source) is not None


def is_held_up(source: Any) -> bool:
    """Whether its script waits for permission, or did not load. It runs nothing."""
    return source.kind in stored.SCRIPTED and bool(needs_permission(source) or problem_of(source))


def is_smart(material: Any) -> bool:
    """Whether its source was a smart material when that was last loaded."""
    source = source_of(material)
    if source is None or is_held_up(source) or not is_chosen(source):
        return False
    return spec_of(source) in _smart


def owner_of(source: Any) -> str:
    """For messages."""
    is_layer = hasattr(source, "masks")
    return f'The layer "{source.name}" of ' * is_layer + str(source.id_data.name)


def originals(obj: Any) -> list[Any]:
    """The material of each slot, as it was before any bake. None has none."""
    return [links.original_of(slot.material) for slot in obj.material_slots] if obj else []


def active_original(obj: Any) -> Any:
    """The material that the sidebar is about, if any."""
    found = originals(obj)
    return found[min(obj.active_material_index, len(found) - 1)] if found else None


def load(source: Any) -> Any:
    """The material or the kernel."""
    if source.defines == "kernel":
        return sources.kernel(spec_of(source), stored=True)
    return sources.material(spec_of(source), stored=True)[0]


def name_in_text(source: Any) -> str:
    """What a text block calls the material that it gives."""
    from ...loading.script import run_text

    script, module = load(source), run_text(source.text.as_string(), source.text.name_full).module
    return next(name for name, value in vars(module).items() if value is script)


def script_of(source: Any) -> Any:
    """What needs permission: a text block or a Path. None for a preset, and if none is chosen."""
    if source.kind == "FILE" and source.filepath:
        return sources.absolute(source.filepath, source.id_data.library)
    return source.text if source.kind == "TEXT" else None


def needs_permission(source: Any) -> bool:
    """Whether it names a script that may not run yet."""
    script = script_of(source)
    return script is not None and not trust.is_allowed(script)


def spec_of(source: Any) -> str:
    """The source as addon/scripting/sources.py takes it."""
    owner, script = owner_of(source), script_of(source)
    if source.version > FORMAT_VERSION:
        raise ShadeloomError(f"{owner} was set up by a newer Shadeloom: update the add-on")
    if source.kind == "PRESET":
        name = source.preset_name or source.preset
        if name not in presets.files():
            raise ShadeloomError(f"{owner} uses the preset '{name}', which is not installed")
        return str(name)
    if script is None:
        raise ShadeloomError(f"{owner} has no script: choose a {source.kind.lower()}")
    where = str(script) if isinstance(script, Path) else sources.TEXT_PREFIX + script.name_full
    return f"{where}:{source.entry}" if source.entry else where


def assign(source: Any, spec: str) -> None:
    """Store a source that the caller has named, which also lets a file run in this session."""
    script, entry = sources.locate(spec)
    # The kind comes last, as each change loads what is then chosen.
    if script is None:
        source.preset_name, source.kind = spec, "PRESET"
    elif isinstance(script, Path):
        trust.allow(script, remember=False)
        path = spec.removesuffix(f":{entry}") if spec.startswith("//") else str(script)
        source.entry, source.filepath, source.kind = entry or "", path, "FILE"
    else:
        source.entry, source.text, source.kind = entry or "", script, "TEXT"


def new_material(obj: Any) -> Any:
    """For an object whose active slot is empty, or that has none."""
    material = bpy.data.materials.new("Material")
    if material.node_tree is None:
        material.use_nodes = True
    switch.note_slots(obj)
    with Journal() as journal:
        switch.show(obj, False, journal)
        journal.pop_all()
    obj.active_material = material
    return material


def refresh(source: Any) -> None:
    """Load the script if it may run, and bring the controls up to date. See `problem_of`."""
    if source.kind not in stored.SCRIPTED or needs_permission(source):
        return
    digest = code_digest(source)
    try:
        spec = spec_of(source)
        if source.kind == "TEXT":
            _text_errors.pop(spec, None)
        elif _files[spec].error or source.controls_made_for == digest:
            return
    except ShadeloomError:
        return
    try:
        script = _load_whole(source)
        if source.controls_made_for != digest and is_editable(source.id_data):
            controls.make(source, script)
            source.controls_made_for = digest
    except ShadeloomError as error:
        if source.kind == "TEXT":
            _text_errors[spec] = error.with_traceback(None)
        else:
            _files[spec].error = error.with_traceback(None)


def problem_of(source: Any) -> ShadeloomError | None:
    """Why the source did not load when that was last tried. It runs nothing."""
    try:
        spec = spec_of(source)
    except ShadeloomError as error:
        return error if is_chosen(source) else None
    return _files[spec].error if spec in _files else _text_errors.get(spec)


def code_digest(source: Any) -> str:
    """Differs whenever the code does; empty if that cannot be told.

    An allowed file that has changed is loaded, to learn what it imports. A text never is.
    """
    try:
        spec = spec_of(source)
    except ShadeloomError:
        return ""
    if source.kind == "TEXT":
        return digest_of(source.entry, source.text.as_string())
    if needs_permission(source):
        return ""
    path = script_of(source) or presets.files()[spec][1]
    known = _files.get(spec)
    if known is None or known.parts[0] != path or known.times != _file_stamps(known.parts):
        known = _files[spec] = _load_file(source, path, known.parts[1:] if known else [])
    return known.digest


def digest_of(*parts: object) -> str:
    """A short digest of plain data."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def forget() -> None:
    """Drop what is known about scripts."""
    _files.clear()
    _text_errors.clear()


def _load_whole(source: Any) -> Any:
    """With its annotations, which are evaluated late and may fail too."""
    global serial
    from ...layers.smart import SmartMaterial
    from ...loading.failures import script_errors

    serial += 1
    with script_errors():
        script = load(source)
        _ = script.parameters
    (_smart.add if isinstance(script, SmartMaterial) else _smart.discard)(spec_of(source))
    return script


def _load_file(source: Any, path: Path, earlier: list[Path]) -> _File:
    from ...loading.script import imported_by

    failure, own_time = None, _file_stamps([path])
    try:
        _load_whole(source)
        others = sorted(path.rglob("*")) if path.is_dir() else imported_by(path)  # of a bundle
    except ShadeloomError as error:
        failure = error.with_traceback(None)
        # Watch the file that failed, and the folder, in which a missing module may appear.
        blamed = [Path(error.location.file)] if error.location else []
        others = list(dict.fromkeys([*earlier, *blamed, path.parent]))
    parts = [path, *others]
    contents = [hashlib.sha256(_content(part)).hexdigest() for part in parts]
    name = source.preset_name if source.kind == "PRESET" else source.entry
    return _File(
        parts, own_time + _file_stamps(others), digest_of(source.kind, name, contents), failure
    )


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes().replace(b"\r\n", b"\n")
    except OSError:
        return b""


def _file_stamps(paths: list[Path]) -> list[object]:
    found: list[object] = []
    for path in paths:
        try:
            found.append(((state := path.stat()).st_mtime_ns, state.st_size))
        except (OSError, ValueError):
            found.append(None)
    return found
