"""Each folder imports only what lies below it, so the engine runs where there is no Blender."""

import ast
import graphlib
import importlib.util
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLENDER = {"bpy", "bmesh", "mathutils", "bpy_extras", "gpu", "gpu_extras", "blf", "addon_utils"}
BLENDER |= {"bl_math", "bl_ui", "idprop", "io_scene_gltf2", "cycles", "_cycles"}
RUNTIME = {".edsl", ".runtime", "numpy", "wgpu", "cffi", "cuda", "nvidia"}
GEOMETRY = {".geometry", ".cache", "numpy"}
PLAN = GEOMETRY | {".plan", ".edsl", ".naming"}
BAKE = PLAN | {".runtime", ".bake", ".files", "PIL"}
GLTF = BAKE | {".gltf", "pygltflib", "meshopt"}
ENGINE = GLTF | {".nodes", ".loading", ".layers", ".language", ".preview", ".engines"}
ADDON = ENGINE | BLENDER | {".addon"}
# Any folder may raise these errors, and use a temporary folder.
ERRORS = {"shadeloom.edsl.errors", "shadeloom.runtime.errors", "shadeloom.runtime.scratch"}
# By folder, what it may import besides the standard library. A dot marks a folder of the package.
ALLOWED = {
    "edsl": {".edsl"},
    "runtime": RUNTIME,
    "geometry": GEOMETRY | {"xatlas"},
    "plan": PLAN,
    "files": {".files", ".naming", "numpy", "isal", "PIL", "OpenEXR"},
    "bake": BAKE,
    "nodes": {".edsl", ".nodes"},
    "loading": {".edsl", ".runtime", ".loading"},
    "layers": {".edsl", ".nodes", ".loading", ".layers", "numpy"},
    "gltf": GLTF,
    "preview": GLTF | {".preview"},
    "engines": GLTF | {".preview", ".engines"},
    "addon": ADDON,
    "operators": ADDON | {".operators"},
    "ui": ADDON | {".operators", ".ui"},
    "cli": ENGINE | {".cli", ".addon", "distributed", "filelock"},
    "presets": {"shadeloom"},
}


def imports(source, package):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            if module not in ERRORS:
                yield from ("." + f"{module}.{alias.name}".split(".")[1] for alias in node.names)


def forbidden(source, file):
    package = ".".join(["shadeloom", *file.parts[:-1]])
    # Enabling the add-on registers the operators and the panels.
    folder = "ui" if file == Path("addon/__init__.py") else file.parts[0]
    return set(imports(source, package)) - ALLOWED[folder] - sys.stdlib_module_names


@pytest.mark.parametrize("folder", ALLOWED)
def test_a_folder_imports_only_what_it_may(folder):
    files = {path.relative_to(ROOT): path.read_bytes() for path in (ROOT / folder).rglob("*.py")}
    faults = {str(file): forbidden(source, file) for file, source in files.items()}
    assert {file: names for file, names in faults.items() if names} == {}


def test_every_folder_of_the_package_has_a_rule():
    folders = {path.parent.name for path in ROOT.glob("*/__init__.py")}
    assert "edsl" in folders
    assert folders - {"benchmarks"} <= set(ALLOWED)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("def f():\n    import bpy.types", "bpy"),
        ("from ... import gltf", ".gltf"),
        ("from ...addon.bake import bake", ".addon"),
        ("from shadeloom.edsl import errors", "shadeloom"),
    ],
)
def test_a_wrong_import_is_seen(source, name):
    assert forbidden(source, Path("bake/passes/blur.py")) == {name}


def test_the_add_on_has_no_import_circles():
    files = {
        ".".join(("shadeloom", *path.relative_to(ROOT).with_suffix("").parts)): path
        for path in (ROOT / "addon").rglob("*.py")
        if path.name != "__init__.py"
    }

    def imported(name):
        for node in ast.walk(ast.parse(files[name].read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.level:
                relative = "." * node.level + (node.module or "")
                module = importlib.util.resolve_name(relative, name.rpartition(".")[0])
                yield from {module, *(f"{module}.{each.name}" for each in node.names)} & set(files)

    order = graphlib.TopologicalSorter({name: set(imported(name)) for name in files})
    assert len(list(order.static_order())) == len(files) > 50
