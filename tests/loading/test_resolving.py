import pytest

from shadeloom.edsl.calls.kernel import KernelSource
from shadeloom.edsl.calls.material import Material
from shadeloom.edsl.errors import ShadeloomError
from shadeloom.loading.failures import script_errors
from shadeloom.loading.presets import list_presets
from shadeloom.loading.resolve import load, load_material, load_text, split_spec
from shadeloom.runtime.graphs.graph import Graph

HEAD = "from __future__ import annotations\nfrom shadeloom import *\n"
KERNEL = "@kernel\ndef fill(sh, out: Output[Float]):\n    out[thread_index()] = 1.0\n"


def material(name, roughness="0.5"):
    return f"@material\ndef {name}(sh, s: Surface) -> PBR:\n    return PBR(roughness={roughness})\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "woods.py").write_text(HEAD + material("oak") + material("pine"))
    (tmp_path / "oak.py").write_text(HEAD + material("oak") + material("pine"))
    (tmp_path / "old.py").write_text(HEAD + "from woods import oak\n" + material("aged") + KERNEL)
    (tmp_path / "fill.py").write_text(HEAD + KERNEL)
    (tmp_path / "empty.py").write_text("")
    return tmp_path


@pytest.mark.parametrize(
    ("spec", "parts"),
    [
        (r"C:\art\oak.py", (r"C:\art\oak.py", None)),
        (r"C:\art\woods.py:oak", (r"C:\art\woods.py", "oak")),
        ("C:oak.py", ("C:oak.py", None)),
        ("a:b/woods.py:ch\u00eane", ("a:b/woods.py", "ch\u00eane")),
    ],
)
def test_a_drive_letter_is_not_a_name(spec, parts):
    assert split_spec(spec) == parts


def test_which_definition_a_script_stands_for():
    assert load("woods.py:pine").name == "pine"
    assert load("oak.py").name == "oak"
    assert load_material("old.py").name == "aged"
    assert load("old.py:oak").name == "oak"
    assert isinstance(load("fill.py"), KernelSource)


def test_an_unchanged_script_gives_the_same_object(folder):
    assert load("oak.py") is load(str(folder / "oak.py"))
    text = HEAD + material("a")
    assert load_text(text, "Text") is load_text(text, "Text")
    assert "0.125" in load_text(HEAD + material("a", "0.125"), "Text").program("wgsl").source


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("woods.py", "defines oak, pine: name one, as woods.py:oak"),
        ("woods.py:pien", "Did you mean 'pine'"),
        ("empty.py", "defines no @material"),
        ("fill.py", "is a kernel"),
        ("gone.py", "no script at gone.py"),
        ("woods", "write woods.py"),
        ("rusty-pain", "Did you mean 'rusty_paint'"),
        ("woods.txt", "neither"),
    ],
)
def test_what_cannot_be_loaded_says_why(spec, message):
    with pytest.raises(ShadeloomError, match=message):
        load_material(spec)


def test_a_python_error_while_tracing_has_its_line():
    with pytest.raises(ShadeloomError, match=r"^Text:5: NameError"), script_errors():
        load_text(HEAD + material("a", "rough"), "Text").program("wgsl")


def test_a_users_preset_replaces_a_built_in_one(folder, monkeypatch):
    (folder / "rusty_paint.py").write_text(HEAD + material("mine"))
    assert load("rusty_paint").name == "rusty_paint"
    monkeypatch.setenv("SHADELOOM_PRESETS", str(folder))
    assert load("rusty_paint").name == "mine"


@pytest.mark.parametrize("preset", list_presets(), ids=lambda preset: preset.name)
def test_each_preset_is_what_its_listing_says(preset):
    kind = Material if preset.kind == "material" else KernelSource | Graph
    assert isinstance(load(preset.name), kind)
    assert preset.description
