"""From an operator's `material=` or `kernel=`, and `values=`, to a loaded script and its values.

    material, values = sources.material(self.material, self.values)
    kernel = sources.kernel(self.kernel)

A source is named as one of these, each with an optional `:name` to choose among several:

    rusty_paint         a preset, built in or from the folder in the preferences
    /a/b.py, //b.py     a script or a bundle; `//` is the folder of the .blend file
    text:b.py           a text block

Every way from Blender to running a script goes through here. Presets are trusted. A text block runs
only if the user has allowed it. A file runs if the caller has named it, as a command line would;
but where its name came out of a .blend file, pass `stored=True`, and it needs permission too.
Without that, NotAllowed is raised, a ShadeloomError. Trace under `loading.failures.script_errors`.

The sidebar stores a source on a Blender material. So an operator whose `material` is empty acts on
the objects' own materials, and `gather` finds what is stored on them.
"""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy

from ...edsl.errors import ShadeloomError
from .. import preferences, presets
from . import trust

if TYPE_CHECKING:
    from ...edsl.calls.material import Material

TEXT_PREFIX = "text:"


def material(
    spec: str, values: str = "", *, stored: bool = False
) -> tuple[Material, dict[str, Any]]:
    """A material, and the values that `name=value; name=value` gives its parameters."""
    from ...edsl.calls.material import Material

    found = load(spec, stored=stored, prefer_material=True)
    if not isinstance(found, Material):
        raise ShadeloomError(f"'{spec}' is a kernel, and a @material is needed here")
    return found, parse_values(found, values, stored=stored)


def kernel(spec: str, *, stored: bool = False) -> Any:
    """A kernel or a graph."""
    from ...edsl.calls.material import Material

    found = load(spec, stored=stored, prefer_kernel=True)
    if isinstance(found, Material):
        raise ShadeloomError(f"'{spec}' is a material, and a @kernel is needed here")
    return found


def load(
    spec: str, *, stored: bool = False, prefer_material: bool = False, prefer_kernel: bool = False
) -> Any:
    """Whatever the source defines. It also gives the devices the user's preferences."""
    from ...loading import resolve

    preferences.configure_devices()
    script, name = locate(spec)
    if script is not None and not isinstance(script, Path):
        trust.require(script)
        folder = preferences.preset_folder()
        return resolve.load_text(
            script.as_string(), script.name_full, name, folder, prefer_kernel=prefer_kernel
        )
    if script is not None:
        if stored:
            trust.require(script)
        spec = f"{script}:{name}" if name else str(script)
    elif stored and spec in presets.files():  # at each step of a drag, so without a search
        spec = str(presets.files()[spec][1])
    if prefer_material:
        return resolve.load_material(spec, preferences.preset_folder())
    # By now the file may run, and so may a bundle's native artifacts.
    return resolve.load(spec, preferences.preset_folder(), trust=True, prefer_kernel=prefer_kernel)


def locate(spec: str) -> tuple[Any, str | None]:
    """The text block, the absolute Path, or None for a preset; and the name after the colon."""
    from ...loading.resolve import split_spec

    if spec.startswith(TEXT_PREFIX):
        whole = spec.removeprefix(TEXT_PREFIX)
        texts = {text.name_full: text for text in bpy.data.texts}
        where, _, name = (whole, "", "") if whole in texts else whole.rpartition(":")
        if where not in texts:
            raise ShadeloomError(f"there is no text {whole!r} in this file")
        return texts[where], name or None
    where, entry = split_spec(spec)
    is_bare = not Path(where).suffix and not any(mark in where for mark in "/\\:~")
    if where in presets.files() or (is_bare and not Path(where).exists()):
        return None, entry
    return argument_path(where), entry


def absolute(path: str, library: Any = None) -> Path:
    """A path as Blender writes it, without asking the file system."""
    if path.startswith("//"):  # A file that was saved on Windows has its separators.
        path = bpy.path.abspath(path.replace("\\", "/"), library=library)
    return Path(os.path.abspath(os.path.expanduser(path)))


def argument_path(path: str) -> Path:
    """As `absolute`, for an operator's argument, where `//` needs a saved file."""
    if path.startswith("//") and not bpy.data.filepath:
        raise ShadeloomError(f"{path} is beside the .blend file, which is not saved yet")
    return absolute(path)


def parse_values(
    source: Any, values: str, *, as_datablocks: bool = False, stored: bool = False
) -> dict[str, Any]:
    """From `name=value; name=value`. An Image takes a name or a file, and a Mat4 an object.

    Any input takes a kernel, and a Buffer or a Bvh an object: see loading/feeds.py.
    """
    from ...loading.feeds import FromObject, Inputs
    from ...loading.values import image_slots, parse_assignments
    from ..kernels.object_inputs import bound_object
    from . import scene_inputs

    pairs = (text.partition("=") for text in values.split(";"))
    source = Inputs(
        source,
        {name.strip(): value.strip() for name, _, value in pairs},
        partial(kernel, stored=stored),
    )
    images = image_slots(source)
    matrices = {each.name for each in source.parameters if scene_inputs.takes_object(each)}
    found: dict[str, Any] = {}
    numbers = []
    for text in filter(str.strip, values.split(";")):
        name, _, value = (part.strip() for part in text.partition("="))
        if source.is_choice(name):
            continue
        if name in source.arrays:
            bound = bound_object(lazy := FromObject(source.arrays[name], value))
            found[name] = bound if as_datablocks else lazy
        elif name in images and (file := _image_file(value)):
            if as_datablocks:
                found[name] = scene_inputs.load_image(file)
            else:
                found[name] = scene_inputs.file_texels(file, images[name])
        elif name in images:
            image = named("image", value)
            found[name] = image if as_datablocks else scene_inputs.image_texels(image, images[name])
        elif name in matrices and (as_datablocks or not value.startswith("[")):
            obj = named("object", value)
            found[name] = obj if as_datablocks else scene_inputs.object_matrix(obj)
        else:
            numbers.append(text)
    return dict(source.fed(found | parse_assignments(source.parameters, numbers, images)))


def lasting_values(values: str) -> str:
    """With the paths of image files as they will be found from any working folder."""
    texts = values.split(";")
    for number, text in enumerate(texts):
        name, _, value = (part.strip() for part in text.partition("="))
        is_object = value in bpy.data.objects
        if value.startswith("kernel:") and not value.startswith("kernel://"):
            where = value.removeprefix("kernel:")
            if isinstance(locate(where.partition("#")[0])[0], Path):
                texts[number] = f"{name}=kernel:{absolute(where)}"
        elif not (value.startswith("//") or is_object) and (file := _image_file(value)):
            texts[number] = f"{name}={file}"
    return ";".join(texts)


def _image_file(text: str) -> Any:
    """None for the name of one of the scene's images, and for what does not look like a file's."""
    from ...files.image_files import ImageFile

    file = ImageFile.parse(text)
    if text in bpy.data.images or not file.has_known_suffix:
        return None
    return file._replace(path=str(argument_path(file.path)))


def named(kind: str, name: str) -> Any:
    """The image, object or material of that name."""
    from ...loading.failures import suggest

    blocks = getattr(bpy.data, f"{kind}s")
    if name not in blocks:
        raise ShadeloomError(
            f"there is no {kind} {name!r}. {suggest(name, blocks.keys(), kind + 's')}"
        )
    return blocks[name]
